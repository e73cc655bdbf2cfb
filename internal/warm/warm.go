// Package warm has the annotations through which a rendered VM tells the watcher
// how to keep it ready. They are on the VM so that they change together with its spec.
//
// They are stored in users' clusters, so none may change meaning.
package warm

import "github.com/jumpset/jumpset/render/contract"

const (
	// AnnotationBoot asks for the VM to be booted before it is handed out. It is a
	// hash of all that a guest takes in when it boots, apart from its disks. The VM's
	// template has it too, so that an instance shows what it was started from.
	AnnotationBoot = contract.Group + "/boot-revision"
	// AnnotationBootTimeout is how long that may take.
	AnnotationBootTimeout = contract.Group + "/boot-timeout"
	// AnnotationOwnImage says that an override has given the VM other disks than its
	// pool's, so no other replica's image may stand in for them.
	AnnotationOwnImage = contract.Group + "/own-image"
	// Selected is its value where leases can also select them by a label. The VM is
	// then never handed out with any others.
	Selected = "selected"
)
