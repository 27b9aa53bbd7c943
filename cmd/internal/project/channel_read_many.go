package project

import "github.com/keepfs/keepfs/journal"

var readMany = newMethod("read many", func(s *conversation, sources []journal.Source) ([][]byte, error) {
	contents := make([][]byte, len(sources))
	for i, source := range sources {
		contents[i], _ = s.archive.ReadAt(source, 0, int(source.Size)) // the caller sees that it is short
	}
	return contents, nil
})

// ReadMany returns the content of each of some small files in one call. One that cannot be read is short.
func (c *Client) ReadMany(sources []journal.Source) ([][]byte, error) {
	return readMany.call(c, sources)
}
