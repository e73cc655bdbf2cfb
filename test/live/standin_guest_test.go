//go:build live

package live_test

import (
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/test/cluster"
)

// A guest obeys two words. After the second, it ignores its power button.
const powerOff, hang = "poweroff", "hang"

// visit is a guest's answer, on any port, to a word. It writes that to all its disks.
type visit struct {
	VM string
	// Boot is the instance's.
	Boot types.UID
	// Found is what each disk held before, by its name in the VM's pod.
	Found map[string][]string
}

// guests are the load balancers, kube-proxy, and what answers behind them.
type guests struct {
	targetNode
	balancers int
	// listening closes the listener at each address.
	listening map[string]func() error
}

func (g *guests) serve() {
	wanted := map[string]bool{}
	for _, service := range all[corev1.ServiceList](g.node).Items {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 {
			g.balancers++
			_ = cluster.EditStatus(g, &service, func(s *corev1.Service) {
				s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{
					{IP: fmt.Sprintf("127.2.%d.%d", g.balancers/250, g.balancers%250+1)},
				}
			})
		}
		for _, address := range addressesOf(&service) {
			if wanted[address] = true; g.listening[address] == nil {
				g.listen(address, &service)
			}
		}
	}
	for address, stop := range g.listening {
		if !wanted[address] {
			_ = stop()
			delete(g.listening, address)
		}
	}
}

func addressesOf(service *corev1.Service) (addresses []string) {
	add := func(ip string, port int32) {
		addresses = append(addresses, net.JoinHostPort(ip, strconv.Itoa(int(port))))
	}
	for _, port := range service.Spec.Ports {
		switch ingress := service.Status.LoadBalancer.Ingress; {
		case len(ingress) > 0:
			add(ingress[0].IP, port.Port)
		case service.Spec.Type == corev1.ServiceTypeNodePort:
			add("127.0.0.1", port.NodePort)
		case len(service.Spec.Selector) > 0:
			add(service.Spec.ClusterIP, port.Port)
		}
	}
	return addresses
}

func (g *guests) listen(address string, service *corev1.Service) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return
	}
	g.listening[address] = listener.Close
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			g.answer(connection, service)
		}
	}()
}

// answer finds the guest as the Service would: by the labels of its pod.
func (g *guests) answer(connection net.Conn, service *corev1.Service) {
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(10 * time.Second))
	for _, pod := range all[corev1.PodList](g.node, client.InNamespace(service.Namespace),
		client.MatchingLabels(service.Spec.Selector)).Items {
		instance, name := &kubevirtv1.VirtualMachineInstance{}, pod.Annotations[kubevirtv1.DomainAnnotation]
		if g.Get(g.ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name}, instance) != nil ||
			!instance.IsRunning() {
			continue
		}
		var word string
		if _, err := fmt.Fscanln(connection, &word); err != nil {
			return
		}
		answer := visit{VM: name, Boot: instance.UID, Found: map[string][]string{}}
		for disk, volume := range g.volumesOf(&pod) {
			answer.Found[disk] = g.append(volume, word)
		}
		g.playOnce(func() { g.lastWords[instance.UID] = word })
		_ = json.NewEncoder(connection).Encode(answer)
		return
	}
}
