package diff

import (
	"bytes"
	"cmp"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
)

// object is a rendered object on one cluster. A nil one is absent.
type object struct {
	render.Object
	// pool and replica are empty where it belongs to none.
	pool, replica string
}

// identity is what Argo CD tells objects apart by. A new one is a new object.
type identity struct {
	cluster                      render.Cluster
	group, kind, namespace, name string
}

// side is one render.
type side struct {
	order     []identity
	objects   map[identity]*object
	openPorts func() map[string]map[string]int
}

func newSide(objects []render.Object) side {
	s := side{objects: map[identity]*object{}}
	s.openPorts = sync.OnceValue(s.findOpenPorts)
	for _, rendered := range objects {
		for _, cluster := range []render.Cluster{render.Management, render.Target} {
			if !rendered.On(cluster) {
				continue
			}
			o := &object{Object: rendered}
			if o.Cluster = cluster; o.Source == nil {
				o.pool = o.annotation(contract.AnnotationPool)
				o.replica = o.get("metadata.labels." + gjson.Escape(contract.LabelReplica)).Str
			}
			// An object with generateName has only its content to go by.
			id := identity{cluster, o.Group(), o.Kind, o.Namespace, o.Name}
			if o.Name == "" {
				id.name = string(o.JSON)
			}
			s.order, s.objects[id] = append(s.order, id), o
		}
	}
	return s
}

func (o *object) get(path string) gjson.Result { return gjson.GetBytes(o.JSON, path) }

func (o *object) annotation(key string) string {
	return o.get("metadata.annotations." + gjson.Escape(key)).Str
}

// note is one meaning of the change to one object.
type note struct {
	effect  Effect
	summary string
	// fields are the input fields that can be responsible.
	fields fields
	disks  []string
}

// add explains going from one render of both clusters to another.
func (r *Report) add(overlay string, before, after render.Result) {
	was, is := newSide(before.Objects), newSide(after.Objects)
	pairs := pairPools(before.Pools, after.Pools)
	pairOfOld, pairOfNew := map[string]*pair{}, map[string]*pair{}
	for _, p := range pairs {
		p.was, p.is = was, is
		pairOfOld[nameOf(p.old)], pairOfNew[nameOf(p.now)] = p, p
	}

	var others ledger
	uses := sync.OnceValue(is.uses)
	visit := func(old, now *object) {
		switch either := cmp.Or(now, old); {
		case old != nil && now != nil && bytes.Equal(old.JSON, now.JSON):
		case either.pool == "":
			others.add(either, explainOther(old, now, uses), nil)
		case now != nil:
			pairOfNew[now.pool].record(old, now)
		default:
			pairOfOld[old.pool].record(old, nil)
		}
	}
	for _, id := range was.order {
		visit(was.objects[id], is.objects[id])
	}
	for _, id := range is.order {
		if was.objects[id] == nil {
			visit(nil, is.objects[id])
		}
	}
	for _, change := range others.sorted() {
		change.Overlay = overlay
		r.Others = append(r.Others, change)
	}
	for _, p := range pairs {
		r.addPool(overlay, p)
	}
}

func (r *Report) addPool(overlay string, p *pair) {
	r.Totals.add(p)
	pool := Pool{Name: nameOf(cmp.Or(p.now, p.old)), Overlay: overlay, Changes: p.ledger.sorted()}
	if p.renamed() {
		pool.Was = nameOf(p.old)
	}
	pool.Totals.add(p)
	if len(pool.Changes) > 0 {
		r.Pools = append(r.Pools, pool)
	}
}
