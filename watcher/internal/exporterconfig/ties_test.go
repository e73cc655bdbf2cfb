package exporterconfig

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/watcher/internal/address"
)

func TestATieLastsUntilItsAddressChanges(t *testing.T) {
	var published *corev1.Secret
	version := 0
	publish := func(addresses map[string]address.Address) []string {
		secret := &corev1.Secret{}
		addTies(secret, published, Values{Addresses: addresses})
		version++
		published, secret.ResourceVersion = secret, strconv.Itoa(version)
		return Config{Secret: secret}.Ties(nil)
	}
	here, there := address.Address{Host: "a", Port: 22}, address.Address{Host: "b", Port: 22}

	first := publish(map[string]address.Address{"ssh": here})
	assert.Subset(t, publish(map[string]address.Address{"ssh": here, "web": there}), first, "a port is added")
	assert.Equal(t, first, publish(map[string]address.Address{"ssh": here}), "and taken away")
	assert.NotSubset(t, publish(map[string]address.Address{"ssh": there}), first, "the address changes")
	assert.NotSubset(t, publish(map[string]address.Address{"ssh": here}), first, "and changes back")
}
