package project

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

func TestItemPagesAddUpToTheTrees(t *testing.T) {
	var trees, got [][]journal.Item
	long := strings.Repeat("x", 400<<10) // three fill a page
	for _, size := range []int{3, 1, 0, 8, 2, 1} {
		tree := []journal.Item{}
		for i := range size {
			tree = append(tree, journal.Item{Path: fmt.Sprint(long, len(trees), i)})
		}
		trees = append(trees, tree)
	}
	for page := range itemPages(trees) {
		if items := len(slices.Concat(page.Trees...)); items > 3 {
			t.Errorf("a page has %d items", items)
		}
		for i, tree := range page.Trees {
			if i > 0 || !page.Continued {
				got = append(got, []journal.Item{})
			}
			got[len(got)-1] = append(got[len(got)-1], tree...)
		}
	}
	if !reflect.DeepEqual(got, trees) {
		t.Error("the pages differ from the trees")
	}
}
