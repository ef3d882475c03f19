# Cloud Custodian, fitted to the benchmark's scenarios. Balancers go first, so that their
# interfaces drain while the rest is done. bench/tools.py fills in the stack's names.
policies:
  - name: classic-balancers
    resource: aws.elb
    filters:
      - VPCId: $vpc_id
      - tag:kubernetes.io/cluster/$cluster_name: owned
    actions: [delete]

  - name: application-balancers
    resource: aws.app-elb
    filters:
      - VpcId: $vpc_id
      - tag:elbv2.k8s.aws/cluster: $cluster_name
    actions: [delete]

  - name: target-groups
    resource: aws.app-elb-target-group
    filters:
      - VpcId: $vpc_id
      - tag:elbv2.k8s.aws/cluster: $cluster_name
    actions: [delete]

  - name: interfaces
    resource: aws.eni
    filters:
      - VpcId: $vpc_id
      - Status: available
      - tag:cluster.k8s.amazonaws.com/name: $cluster_name
    actions: [delete]

  - name: rules
    resource: aws.security-group
    filters:
      - GroupId: $node_security_group_id
      - type: ingress
        UserIdGroupPairs: {value: not-null}
        SelfReference: false
    actions:
      - {type: remove-permissions, ingress: matched}

  - name: groups
    resource: aws.security-group
    filters:
      - VpcId: $vpc_id
      - {type: value, key: GroupName, op: glob, value: k8s-*}
      - or:
          - tag:kubernetes.io/cluster/$cluster_name: owned
          - tag:elbv2.k8s.aws/cluster: $cluster_name
    actions: [delete]
