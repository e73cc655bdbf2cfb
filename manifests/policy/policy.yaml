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
      - {apiGroups: [jumpstarter.dev], apiVersions: ["*"], resources: [exporters], operations: [UPDATE, DELETE]}
      - {apiGroups: [kubevirt.io], apiVersions: ["*"], resources: [virtualmachines], operations: [UPDATE, DELETE]}
      - {apiGroups: [cdi.kubevirt.io], apiVersions: ["*"], resources: [datavolumes], operations: [UPDATE, DELETE]}
  matchConditions:
    # In any namespace: the controller of Argo CD or of OpenShift GitOps, and the
    # account that `argocd cluster add` makes. Nobody else is ever refused.
    - name: argocd
      expression: >-
        request.userInfo.username.matches('^system:serviceaccount:[^:]+:(([^:]+-)?argocd-application-controller|argocd-manager)$')
  variables:
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
  # Each is Forbidden, not Invalid: on that, a forced sync deletes the object and creates it again.
  validations:
    - reason: Forbidden
      message: jumpset holds this object while its replica is awake; it is pruned after that
      expression: >-
        request.operation != 'DELETE' || !('gitops.jumpstarter.dev/held' in variables.before)
    - reason: Forbidden
      message: a sync may not drop what the jumpset watcher has stored here; sync without Replace
      expression: >-
        request.operation != 'UPDATE' ||
        ['gitops.jumpstarter.dev/held', 'gitops.jumpstarter.dev/record'].all(key,
        !(key in variables.before) || key in variables.after && variables.after[key] == variables.before[key])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: jumpset-stale-syncs
spec:
  policyName: jumpset-stale-syncs
  validationActions: [Deny]
