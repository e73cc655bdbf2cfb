package spec

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
)

// Prepare is what a builder VM does to the root disk.
type Prepare struct {
	CloudInit string                    `json:"cloudInit,omitempty" doc:"The builder's user data. When that has run, jumpset clears the machine's identity and powers it off."`
	Timeout   metav1.Duration           `json:"timeout,omitempty" default:"30m" doc:"How long the builder may run."`
	Sysprep   *kubevirtv1.SysprepSource `json:"sysprep,omitempty" doc:"In place of cloudInit, the builder's Windows answer files. They must end by powering it off."`
	Disks     []Disk                    `json:"disks,omitempty" doc:"Disks that only the builder has, such as an installer. They have the fields of the pool's disks."`
}

func (p *Pool) resolvePrepare() {
	prepare, at := p.Params.Storage.Prepare, p.ParamsAt.Key("storage", "prepare")
	if prepare == nil || len(p.Disks) == 0 || p.Disks[0].Value.Name != contract.RootDisk {
		return
	}
	if !p.Disks[0].Value.Managed() {
		at.Report(finding.Conflict, "only a root disk that jumpset makes can be prepared",
			"set storage.type: dataVolume, and give it a source such as registry: {image}")
		return
	}
	if at.Key("cloudInit").Given() && prepare.CloudInit == "" {
		at.Key("cloudInit").Report(finding.InvalidValue, "it is empty", "write what is to be installed")
	}
	atMostOne(at.Key("cloudInit"), at.Key("sysprep"))
	if !at.Key("cloudInit").Given() && !at.Key("sysprep").Given() && len(prepare.Disks) == 0 && at.Sound() {
		at.Report(finding.MissingField, "nothing would prepare the disk", "add cloudInit")
	}
	if readUserData(at.Key("cloudInit"), prepare.CloudInit).Get("power_state") != nil {
		at.Key("cloudInit").Report(finding.Conflict,
			"power_state would stop the builder before its machine identity is cleared",
			"remove it: jumpset powers the builder off")
	}
	if prepare.Timeout.Duration < time.Second {
		at.Key("timeout").Report(finding.InvalidValue, "no guest is done that fast, and 0 does not mean for ever",
			"write the longest that it may take, such as 30m")
	}
	for i, disk := range prepare.Disks {
		at := at.Key("disks").Index(i)
		checkDiskName(at.Key("name"), disk.Name)
		if exactlyOne(at, diskKinds...) && p.resolveExtraDisk(at, &disk) {
			p.BuilderDisks = append(p.BuilderDisks, Placed[Disk]{disk, at})
		}
	}
}
