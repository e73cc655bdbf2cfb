apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: jumpset-stale-syncs
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: gitops.jumpstarter.dev/set, operator: Exists}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps, secrets, services], operations: [UPDATE, DELETE]}
      - {apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [UPDATE, DELETE]}
      - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [networkpolicies], operations: [UPDATE, DELETE]}
      - {apiGroups: [jumpstarter.dev], apiVersions: ["*"], resources: [exporters], operations: [UPDATE, DELETE]}
      - {apiGroups: [kubevirt.io], apiVersions: ["*"], resources: [virtualmachines], operations: [UPDATE, DELETE]}
      - {apiGroups: [cdi.kubevirt.io], apiVersions: ["*"], resources: [datavolumes], operations: [UPDATE, DELETE]}
  matchConditions:
    # The watcher is known by its account, or, with a kubeconfig of your own, by the field manager that it names.
    - name: not-exempt
      expression: >-
        !request.userInfo.username.matches('^system:serviceaccount:([^:]+:jumpset-watcher|kube-system:namespace-controller)$') &&
        request.?options.?fieldManager.orValue('') != 'jumpset'
    # This annotation is a person's way past.
    - name: protected
      expression: >-
        ![oldObject, object].exists(o, o != null &&
        o.metadata.?annotations[?'gitops.jumpstarter.dev/unprotected'].orValue('') == 'true')
  variables:
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
    - name: changed
      expression: >-
        request.operation != 'UPDATE' ? [] : ['held', 'record', 'owner'].filter(name,
        ('gitops.jumpstarter.dev/' + name) in variables.before &&
        variables.after[?('gitops.jumpstarter.dev/' + name)] != variables.before[?('gitops.jumpstarter.dev/' + name)])
    # A namespace that is being deleted takes everything with it, whatever account its controller has.
    - name: deleted
      expression: request.operation == 'DELETE' && !has(namespaceObject.metadata.deletionTimestamp)
  # Each is Forbidden, not Invalid: on that, a forced sync deletes the object and creates it again.
  validations:
    - reason: Forbidden
      message: >-
        jumpset holds this object while a replica needs it; prune it after that, or
        annotate it with gitops.jumpstarter.dev/unprotected=true if it must go now
      expression: >-
        !variables.deleted || !('gitops.jumpstarter.dev/held' in variables.before)
    # Argo CD heeds the annotations that Retain renders. A prune by kubectl heeds none.
    - reason: Forbidden
      message: >-
        its class says Retain, so it is never pruned; to delete it with its disks,
        annotate it with gitops.jumpstarter.dev/unprotected=true
      expression: >-
        !variables.deleted || 'argocd.argoproj.io/tracking-id' in variables.before ||
        variables.before[?'gitops.jumpstarter.dev/reclaim-policy'].orValue('') != 'Retain'
    - reason: Forbidden
      message: this would drop what the jumpset watcher has stored here; apply it without replacing it
      expression: >-
        !('held' in variables.changed || 'record' in variables.changed)
    - reason: Forbidden
      message: >-
        this VM belongs to an Exporter in another namespace; give the set another name or
        parameters.namespace, or annotate the VM with gitops.jumpstarter.dev/unprotected=true to hand it over
      expression: >-
        !('owner' in variables.changed)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: jumpset-stale-syncs
spec:
  policyName: jumpset-stale-syncs
  validationActions: [Deny]
