# One of several clusters in a VPC that stays. The guard removes only what carries this cluster's
# exact name and its creator's signature, so the neighbours' objects are kept.

terraform {
  required_version = ">= 1.5.7"

  required_providers {
    aws     = { source = "hashicorp/aws", version = "~> 6.28" }
    cleanup = { source = "terraform.local/local/cleanup" }
  }
}

provider "aws" {
  region = var.region
}

provider "cleanup" {
  region = var.region
}

variable "region" {
  description = "The region of the VPC."
  type        = string
}

variable "name" {
  description = "The cluster's name."
  type        = string
}

variable "vpc_id" {
  description = "A VPC that another state manages."
  type        = string
}

variable "subnet_ids" {
  description = "Private subnets in at least two zones."
  type        = list(string)
}

resource "cleanup_guard" "eks" {
  vpc_id             = var.vpc_id
  security_group_ids = [module.eks.node_security_group_id]

  # Optional. With it, creating the guard fails if the group above is another cluster's.
  cluster_name = var.name

  # Optional. Keep what another team has claimed, and stop if there is more to remove than expected.
  keep_tags     = { ManagedBy = "network-team" }
  max_deletions = 100
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "~> 21.19"

  name               = var.name
  kubernetes_version = "1.35"
  vpc_id             = var.vpc_id
  subnet_ids         = var.subnet_ids

  endpoint_public_access                   = true
  enable_cluster_creator_admin_permissions = true

  addons = {
    coredns    = {}
    kube-proxy = {}
    vpc-cni    = { before_compute = true }
  }

  eks_managed_node_groups = {
    main = {
      instance_types = ["t3.medium"]
      min_size       = 2
      max_size       = 3
      desired_size   = 2
    }
  }
}
