package effect

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
)

// formatDisk records the effects of the programs that wipe a disk, a volume or an image of one.
func (c call) formatDisk(name string, args []string) {
	if name == "lvm" && !strings.HasPrefix(first(args), "-") {
		name, args = first(args), after(args, 1)
	}
	o := parseOptions(args, "--reportformat")
	says := func(verbs ...string) bool {
		return slices.ContainsFunc(o.operands, func(word string) bool { return oneOf(strings.ToLower(word), verbs...) })
	}
	var wipes, byName bool
	switch name, _, _ = strings.Cut(strings.ReplaceAll(name, "_", "."), "."); name {
	case "mkfs", "mke2fs", "mkdosfs", "mkntfs", "mkswap", "newfs", "blkdiscard", "pvremove":
		wipes = true
	case "wipefs":
		wipes = o.has("-a", "-o", "--all", "--offset")
	case "sfdisk", "sgdisk":
		wipes = o.has("-Z", "-z", "--zap-all", "--clear", "--delete")
	case "parted", "cryptsetup":
		wipes = says("mklabel", "rm", "erase", "lukserase", "luksformat")
	case "lvremove", "vgremove":
		byName = len(o.operands) > 0 && !o.has("-t")
	case "zpool", "zfs":
		byName = first(o.operands) == "destroy"
	case "diskutil":
		byName = says("erasedisk", "erasevolume", "reformat", "zerodisk", "randomdisk", "secureerase", "partitiondisk",
			"deletevolume", "deletecontainer") && !says("freespace")
	case "format-volume", "clear-disk", "remove-partition":
		c.emit(EraseDisk, "")
	case "format":
		byName = strings.HasSuffix(first(args), ":")
	}
	labelsWithN := strings.Contains(c.args[0], "fat") || strings.Contains(c.args[0], "dos")
	dryRun := o.has("--test", "--no-act", "--dry-run", "--longhelp") || first(args) == "-h" || slices.Contains(args, "-n") && !labelsWithN
	isDevice := func(word string) bool {
		return strings.HasPrefix(word, "/dev/") && !strings.HasPrefix(word, "/dev/shm/")
	}
	switch {
	case dryRun:
	case byName, wipes && slices.ContainsFunc(o.operands, isDevice):
		c.emit(EraseDisk, "")
	case wipes:
		c.write(Overwrite, last(o.operands))
	}
}

// isDisk goes by the name too: macOS's raw disks are character devices, and a sandbox may hide the others.
func isDisk(path string) bool {
	if !strings.HasPrefix(path, "/dev/") {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeDevice ||
		regexp.MustCompile(`^/dev/((sd|hd|vd|xvd)[a-z?*]|(nvme|mmcblk|md|r?disk)\d|mapper/)`).MatchString(path)
}
