apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: jumpset
spec:
  generate:
    command: [jumpset, argocd, generate]
  parameters:
    static:
    - name: cluster
      tooltip: 'Which objects to render: management, target, or all if one cluster is both.'
      required: true
    - name: namespace
      tooltip: The namespace of sets and classes that have none. Give both Applications the same.
    - name: target
      tooltip: The name of a credentials Secret, to render only the VMs of the cluster that it reaches.
    - name: strict
      tooltip: Make warnings errors, since Argo CD does not show warnings.
      itemType: boolean
      string: "false"
    - name: allowEmpty
      tooltip: Accept a path with no pool in it, so that the last pool can be pruned.
      itemType: boolean
      string: "false"
