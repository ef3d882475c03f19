# The guard lives in the cluster's state, beside the node security group that it must free.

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

# No `depends_on` is needed: Terragrunt destroys the VPC only after this whole unit.
resource "cleanup_guard" "eks" {
  vpc_id             = var.vpc_id
  security_group_ids = [module.eks.node_security_group_id]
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
