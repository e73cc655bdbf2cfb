//go:build live

package live_test

import (
	"encoding/binary"
	"net"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// serveDNS answers for the image hosts and for Services, headless ones too.
func (l *lab) serveDNS(n node) {
	socket, err := net.ListenPacket("udp", host+":53")
	require.NoError(l.t, err)
	l.t.Cleanup(func() { _ = socket.Close() })
	go func() {
		query := make([]byte, 1500)
		for size, from, err := socket.ReadFrom(query); err == nil; size, from, err = socket.ReadFrom(query) {
			_, _ = socket.WriteTo(answerQuery(query[:size], n.resolve), from)
		}
	}()
}

// resolve returns no address for a name that is unknown.
func (n node) resolve(name string) string {
	if slices.Contains(imageHosts, name) {
		return host
	}
	short, inCluster := strings.CutSuffix(name, ".svc.cluster.local")
	serviceName, namespace, _ := strings.Cut(short, ".")
	service := &corev1.Service{}
	if !inCluster || n.Get(n.ctx, client.ObjectKey{Namespace: namespace, Name: serviceName}, service) != nil {
		return ""
	}
	if service.Spec.ClusterIP != corev1.ClusterIPNone {
		return service.Spec.ClusterIP
	}
	pods := all[corev1.PodList](n, client.InNamespace(namespace), client.MatchingLabels(service.Spec.Selector)).Items
	if len(pods) == 0 {
		return ""
	}
	return pods[0].Status.PodIP
}

// answerQuery answers a query with one question, in the format of RFC 1035.
func answerQuery(query []byte, resolve func(string) string) []byte {
	const headerSize, typeA, classIN, noSuchName = 12, 1, 1, 3
	var labels []string
	at := headerSize
	for ; query[at] != 0; at += 1 + int(query[at]) {
		labels = append(labels, string(query[at+1:][:query[at]]))
	}
	// The query's ID, the flags of an authority's answer, and the counts of each section.
	answer := slices.Concat(query[:2], []byte{0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, query[headerSize:at+5])
	switch address := net.ParseIP(resolve(strings.Join(labels, "."))).To4(); {
	case address == nil:
		answer[3] |= noSuchName
	case binary.BigEndian.Uint16(query[at+1:]) == typeA:
		// One record, which points at the question's name and may not be cached.
		answer[7] = 1
		answer = slices.Concat(answer, []byte{0xc0, headerSize, 0, typeA, 0, classIN, 0, 0, 0, 0, 0, 4}, address)
	}
	return answer
}
