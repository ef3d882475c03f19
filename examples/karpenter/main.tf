# A cluster ready for Karpenter. Install Karpenter's chart and your node pools as you usually do.

terraform {
  required_version = ">= 1.5.7"

  required_providers {
    aws     = { source = "hashicorp/aws", version = "~> 6.28" }
    cleanup = { source = "terraform.local/local/cleanup" }
  }
}

provider "aws" {
  region = local.region
}

provider "cleanup" {
  region = local.region
}

locals {
  name   = "demo"
  region = "eu-west-1"
}

resource "cleanup_guard" "eks" {
  vpc_id             = module.vpc.vpc_id
  security_group_ids = [module.eks.node_security_group_id]

  # Karpenter's nodes outlive the cluster and hold the node security group. Without `instances`,
  # the guard keeps them, and fails at once with their ids.
  also_remove = ["instances", "launch_templates", "instance_profiles"]

  depends_on = [module.vpc]
}

module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "~> 6.6"

  name            = local.name
  cidr            = "10.0.0.0/16"
  azs             = ["${local.region}a", "${local.region}b"]
  private_subnets = ["10.0.0.0/19", "10.0.32.0/19"]
  public_subnets  = ["10.0.64.0/24", "10.0.65.0/24"]

  enable_nat_gateway = true
  single_nat_gateway = true

  public_subnet_tags  = { "kubernetes.io/role/elb" = "1" }
  private_subnet_tags = { "kubernetes.io/role/internal-elb" = "1", "karpenter.sh/discovery" = local.name }
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "~> 21.19"

  name               = local.name
  kubernetes_version = "1.35"
  vpc_id             = module.vpc.vpc_id
  subnet_ids         = module.vpc.private_subnets

  endpoint_public_access                   = true
  enable_cluster_creator_admin_permissions = true

  addons = {
    coredns                = {}
    kube-proxy             = {}
    vpc-cni                = { before_compute = true }
    eks-pod-identity-agent = { before_compute = true }
  }

  eks_managed_node_groups = {
    main = {
      instance_types = ["t3.medium"]
      min_size       = 2
      max_size       = 3
      desired_size   = 2
    }
  }

  node_security_group_tags = { "karpenter.sh/discovery" = local.name }
}

# The guard must not depend on this module, which depends on the cluster.
module "karpenter" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "~> 21.19"

  cluster_name = module.eks.cluster_name
}

output "node_role_name" {
  description = "For `spec.role` of an EC2NodeClass."
  value       = module.karpenter.node_iam_role_name
}

output "interruption_queue" {
  description = "For `settings.interruptionQueue` of the chart."
  value       = module.karpenter.queue_name
}
