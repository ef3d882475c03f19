# Version 19 of the EKS module, which needs hashicorp/aws 5. The guard is the same as for 21.

terraform {
  required_version = ">= 1.3"

  required_providers {
    aws     = { source = "hashicorp/aws", version = "~> 5.79" }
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

# Do not refer to `module.eks.cluster_name` here, and keep `module.eks` out of `depends_on`: either
# makes the cluster wait for the guard, and the guard for the cluster.
resource "cleanup_guard" "eks" {
  vpc_id             = module.vpc.vpc_id
  security_group_ids = [module.eks.node_security_group_id] # deleted only after the guard is done
  depends_on         = [module.vpc]                        # so are subnets, NAT and the gateway
}

module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "~> 5.21"

  name            = local.name
  cidr            = "10.0.0.0/16"
  azs             = ["${local.region}a", "${local.region}b"]
  private_subnets = ["10.0.0.0/19", "10.0.32.0/19"]
  public_subnets  = ["10.0.64.0/24", "10.0.65.0/24"]

  enable_nat_gateway = true
  single_nat_gateway = true

  public_subnet_tags  = { "kubernetes.io/role/elb" = "1" }
  private_subnet_tags = { "kubernetes.io/role/internal-elb" = "1" }
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "~> 19.21"

  cluster_name    = local.name
  cluster_version = "1.35"
  vpc_id          = module.vpc.vpc_id
  subnet_ids      = module.vpc.private_subnets

  cluster_endpoint_public_access = true

  eks_managed_node_groups = {
    main = {
      ami_type       = "AL2023_x86_64_STANDARD"
      instance_types = ["t3.medium"]
      min_size       = 2
      max_size       = 3
      desired_size   = 2
    }
  }
}
