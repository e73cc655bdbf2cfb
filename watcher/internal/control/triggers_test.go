package control

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

type delays []time.Duration

func (d *delays) AddAfter(_ Task, after time.Duration) { *d = append(*d, after) }

func TestScalingWaitsOnlyForTheRestOfItsPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, queue := &Controller{}, &delays{}
		c.Lead(queue)
		time.Sleep(gather / 4)
		c.enqueue(Task{})
		time.Sleep(gather)
		c.enqueue(Task{})
		assert.Equal(t, &delays{gather, gather * 3 / 4, 0}, queue)
	})
}
