package render_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/jumpset/jumpset/internal/finding"
)

const httpSource = "source: {http: {url: 'https://example.com/os.img'}}"

func TestStorageDisks(t *testing.T) {
	two := disk("size: 5Gi, storageClassName: fast, volumeMode: Block, disks: {" +
		"data: {size: 1Gi, storageClassName: slow, accessModes: [ReadWriteMany], bootOrder: 2}, " +
		"root: {bootOrder: 1, " + httpSource + "}}")
	checkEffects(t, []effect{
		{
			"root comes first, and each has its name as its serial", two, vm,
			instance + "domain.devices.disks.#.[name,serial,bootOrder]", "[[root, root, 1], [data, data, 2]]",
		},
		{
			"root takes what storage says", two, vm, "spec.dataVolumeTemplates.0.spec.storage",
			"{accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}, storageClassName: fast, volumeMode: Block}",
		},
		{
			"another is blank, and has its own", two, vm, "spec.dataVolumeTemplates.1.[metadata.name,spec]",
			`[pool-0-data, {source: {blank: {}}, storage: {accessModes: [ReadWriteMany],
			  resources: {requests: {storage: 1Gi}}, storageClassName: slow, volumeMode: Block}}]`,
		},
		{
			"only root falls back on the source", disk(httpSource + ", disks: {root: {}, data: {}}"), vm,
			"spec.dataVolumeTemplates.#.spec.source.@keys", "[[pvc], [blank]]",
		},
		{
			"a serial fits a virtio disk", disk("disks: {root: {}, a-name-of-more-than-twenty: {}}"), vm,
			instance + "domain.devices.disks.1.serial", "a-name-of-m-a2c10482",
		},
	})
}

func TestMistakesInStorage(t *testing.T) {
	checkFaults(t, finding.Error, []fault{
		storage("disks: {data: {}}", ".disks", "no disk named root"),
		storage("disks: {root: {}, cloudinit: {}}", ".disks.cloudinit", "uses this name"),
		storage("disks: {root: {}, My_Disk: {}}", ".disks.My_Disk", "not a DNS label"),
		storage("disks: {root: {source: {}}}", ".disks.root.source", "http"),
		storage(httpSource+", uploadProxyURL: 'http://up.example.com'", ".uploadProxyURL", "https://"),
		storage(httpSource+", uploadProxyURL: 'https://me:pw@up.example.com'", ".uploadProxyURL", "the value is not"),
		storage(httpSource+", uploadProxyCA: my-config-map", ".uploadProxyCA", "BEGIN CERTIFICATE"),
		param("storage: {disks: {root: {}}}", "storage.type", "add type: dataVolume"),
	})
	checkFaults(t, finding.Warning, []fault{
		storage(httpSource+", disks: {root: {source: {blank: {}}}}", ".source", "beside storage.disks.root.source"),
	})
}

func TestTheUploadProxysCA(t *testing.T) {
	certificates, key, err := cert.GenerateSelfSignedCertKey("up.example.com", nil, nil)
	require.NoError(t, err)
	ca := strconv.Quote(string(certificates))
	checkEffects(t, []effect{{
		"reaches the driver", disk(httpSource + ", uploadProxyCA: " + ca), configMap,
		config + "drivers.storage.config.upload_proxy_ca", ca,
	}})
	withKey := strconv.Quote(string(certificates) + string(key))
	checkFaults(t, finding.Error, []fault{
		storage(httpSource+", uploadProxyCA: "+withKey, ".uploadProxyCA", "the value is not PEM certificates alone"),
	})
}
