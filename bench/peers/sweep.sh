#!/usr/bin/env bash
# The usual clean-up script on the AWS CLI, fitted to the benchmark's scenarios.
# It is for the simulator alone: it has none of the checks that a real account needs.
set -uo pipefail

vpc=$1 cluster=$2 nodes=$3
: "${AWS_ENDPOINT_URL:?must name the simulator}"
export AWS_DEFAULT_OUTPUT=text

owned="Key=='kubernetes.io/cluster/$cluster' && Value=='owned'"
controlled="Key=='elbv2.k8s.aws/cluster' && Value=='$cluster'"

# Prints those of the ARNs on standard input that carry the controller's tag.
controlled_arns() {
  xargs -r -n 20 aws elbv2 describe-tags \
    --query "TagDescriptions[?Tags[?$controlled]].ResourceArn" --resource-arns
}

aws elb describe-load-balancers --query "LoadBalancerDescriptions[?VPCId=='$vpc'].LoadBalancerName" |
  xargs -r -n 20 aws elb describe-tags \
    --query "TagDescriptions[?Tags[?$owned]].LoadBalancerName" --load-balancer-names |
  xargs -r -n 1 aws elb delete-load-balancer --load-balancer-name

aws elbv2 describe-load-balancers --query "LoadBalancers[?VpcId=='$vpc'].LoadBalancerArn" |
  controlled_arns | xargs -r -n 1 aws elbv2 delete-load-balancer --load-balancer-arn

aws elbv2 describe-target-groups --query "TargetGroups[?VpcId=='$vpc'].TargetGroupArn" |
  controlled_arns | xargs -r -n 1 aws elbv2 delete-target-group --target-group-arn

aws ec2 describe-network-interfaces --query 'NetworkInterfaces[].NetworkInterfaceId' \
  --filters "Name=vpc-id,Values=$vpc" Name=status,Values=available \
  "Name=tag:cluster.k8s.amazonaws.com/name,Values=$cluster" |
  xargs -r -n 1 aws ec2 delete-network-interface --network-interface-id

aws ec2 describe-security-group-rules --filters "Name=group-id,Values=$nodes" \
  --query "SecurityGroupRules[?ReferencedGroupInfo && !IsEgress].SecurityGroupRuleId" |
  xargs -r aws ec2 revoke-security-group-ingress --group-id "$nodes" --security-group-rule-ids

aws ec2 describe-security-groups --filters "Name=vpc-id,Values=$vpc" 'Name=group-name,Values=k8s-*' \
  --query "SecurityGroups[?Tags[?($owned) || ($controlled)]].GroupId" |
  xargs -r -n 1 aws ec2 delete-security-group --group-id
