# Cloud Custodian, fitted to the benchmark's scenarios. Balancers go first, so that their
# interfaces drain while the rest is done. bench/tools.py fills in the stacks' names.
policies:
  - name: classic-balancers
    resource: aws.elb
    filters:
      - {type: value, key: VPCId, op: in, value: $vpc_ids}
      - or: $owned
    actions: [delete]

  - name: application-balancers
    resource: aws.app-elb
    filters:
      - {type: value, key: VpcId, op: in, value: $vpc_ids}
      - {type: value, key: "tag:elbv2.k8s.aws/cluster", op: in, value: $cluster_names}
    actions: [delete]

  - name: target-groups
    resource: aws.app-elb-target-group
    filters:
      - {type: value, key: VpcId, op: in, value: $vpc_ids}
      - {type: value, key: "tag:elbv2.k8s.aws/cluster", op: in, value: $cluster_names}
    actions: [delete]

  - name: interfaces
    resource: aws.eni
    filters:
      - {type: value, key: VpcId, op: in, value: $vpc_ids}
      - Status: available
      - {type: value, key: "tag:cluster.k8s.amazonaws.com/name", op: in, value: $cluster_names}
    actions: [delete]

  - name: rules
    resource: aws.security-group
    filters:
      - {type: value, key: GroupId, op: in, value: $node_security_group_ids}
      - type: ingress
        UserIdGroupPairs: {value: not-null}
        SelfReference: false
    actions:
      - {type: remove-permissions, ingress: matched}

  - name: groups
    resource: aws.security-group
    filters:
      - {type: value, key: VpcId, op: in, value: $vpc_ids}
      - {type: value, key: GroupName, op: glob, value: k8s-*}
      - or:
          - or: $owned
          - {type: value, key: "tag:elbv2.k8s.aws/cluster", op: in, value: $cluster_names}
    actions: [delete]
