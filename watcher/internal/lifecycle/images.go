package lifecycle

import "slices"

// Image is a DataVolume that one set's disks are cloned from.
type Image struct {
	Name     string
	Imported bool
	// Serves lists the disks, such as "root", that it is the last good image of.
	Serves []string
	// Cloning says that an unfinished disk is being cloned from it.
	Cloning bool
	Held    bool
}

// ImageUse is a disk, such as "root", that some VM's template clones from an image.
type ImageUse struct{ Disk, Image string }

// KeepImages returns a set's images with Serves and Held as they should be.
//
// An image is held for as long as it is in use, because Argo CD prunes it in the
// very sync that brings its successor, long before that has imported.
func KeepImages(images []Image, uses []ImageUse) []Image {
	imported := map[string]bool{}
	for _, image := range images {
		imported[image.Name] = image.Imported
	}
	kept := slices.Clone(images)
	for i, image := range images {
		var serves []string
		for _, use := range uses {
			standsIn := !imported[use.Image] && slices.Contains(image.Serves, use.Disk)
			if image.Imported && (use.Image == image.Name || standsIn) {
				serves = append(serves, use.Disk)
			}
		}
		slices.Sort(serves)
		kept[i].Serves = slices.Compact(serves)
		kept[i].Held = len(serves) > 0 || image.Imported && image.Cloning
	}
	return kept
}
