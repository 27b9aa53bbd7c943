package checkpoint

import (
	"os"
	"slices"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

// playCloud has the files with the names in the returned set look as if they were only in the cloud.
func playCloud(t *testing.T) map[string]bool {
	cloud := map[string]bool{}
	infoOf = func(at journal.Location) (journal.Info, error) {
		info, err := at.Info()
		info.InCloud = cloud[at.Name]
		return info, err
	}
	t.Cleanup(func() { infoOf = journal.Location.Info })
	return cloud
}

func TestWhatIsOnlyInTheCloudIsListedAndLeftThere(t *testing.T) {
	p, cloud := newProject(t, "film", "local", "node_modules/pad", "photos/cat"), playCloud(t)
	cloud["film"], cloud["node_modules"], cloud["photos"] = true, true, true
	for range 2 {
		result := p.take(Options{})
		var listed []string
		for _, e := range result.Exposed {
			if e.Why == "in the cloud, and not downloaded" {
				listed = append(listed, e.Path)
			}
		}
		if result.Files != 1 || result.Pending != 0 || !slices.Equal(listed, []string{"film", "node_modules", "photos"}) {
			t.Fatalf("took %+v", result)
		}
	}
	clear(cloud)
	p.records() // a download is no change
	if result := p.take(Options{}); result.Files != 3 || len(result.Exposed) != 0 {
		t.Fatalf("after the download, took %+v", result)
	}
}

func TestACopyStaysWhenItsFileMovesToTheCloud(t *testing.T) {
	p, cloud := newProject(t, "film", "photos/cat"), playCloud(t)
	p.records()
	cloud["film"], cloud["photos"] = true, true
	before, err := os.Stat(p.path("film"))
	// Only a read could find these changes.
	p.write("film", "FILM")
	p.write("photos/dog", "")
	p.must(err, os.Chtimes(p.path("film"), before.ModTime(), before.ModTime()))
	p.records()
	p.must(os.Remove(p.path("film")), os.RemoveAll(p.path("photos")))
	p.records("unlink film kept film", "unlink photos/cat kept photos/cat", "rmdir photos")
}

func TestTheDeletionOfWhatWasNeverDownloadedClaimsNoCopy(t *testing.T) {
	p, cloud := newProject(t, "film", "photos/cat"), playCloud(t)
	cloud["film"], cloud["photos"] = true, true
	p.records()
	p.must(os.Remove(p.path("film")), os.RemoveAll(p.path("photos")))
	p.records("unlink film missed", "rmdir photos missed")
}
