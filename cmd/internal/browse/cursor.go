package browse

// cursor is the chosen row of a list, and the first that is on screen.
type cursor struct{ at, top int }

func (c *cursor) move(by, rows int) { c.at = max(min(c.at+by, rows-1), 0) }

// window scrolls as little as it must to show the cursor, and returns the range of rows on screen.
func (c *cursor) window(height, rows int) (from, to int) {
	c.top = max(min(c.top, c.at, rows-height), c.at-height+1, 0)
	return c.top, min(c.top+height, rows)
}
