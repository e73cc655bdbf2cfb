package contract_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDocsListEveryReason(t *testing.T) {
	source, err := os.ReadFile("reasons.go")
	require.NoError(t, err)
	page, err := os.ReadFile("../../docs/status.md")
	require.NoError(t, err)
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	require.NotEmpty(t, reasons)
	for _, reason := range reasons {
		assert.Contains(t, string(page), "`"+reason[1]+"`")
	}
}
