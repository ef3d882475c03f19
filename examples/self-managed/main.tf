# Kubernetes on plain instances, as with kubeadm or k3s. There is no guard, and no name to give:
#
#   terraform-provider-cleanup destroy -var ami_id=ami-...
#
# removes the load balancers that the cluster's Services leave, once its nodes have gone.

terraform {
  required_version = ">= 1.3"

  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

provider "aws" {
  region = var.region
}

variable "region" {
  type    = string
  default = "eu-west-1"
}

variable "ami_id" {
  description = "An image that starts Kubernetes and AWS's cloud controller manager."
  type        = string
}

variable "instance_profile" {
  description = "The name of a profile with the cloud controller manager's permissions."
  type        = string
  default     = null
}

locals {
  name = "demo"
}

resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_route" "internet" {
  route_table_id         = aws_vpc.main.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}

resource "aws_subnet" "public" {
  vpc_id            = aws_vpc.main.id
  availability_zone = "${var.region}a"
  cidr_block        = "10.0.0.0/19"

  tags = { "kubernetes.io/role/elb" = "1" }
}

resource "aws_security_group" "nodes" {
  name_prefix = "${local.name}-nodes-"
  vpc_id      = aws_vpc.main.id

  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_instance" "node" {
  ami                         = var.ami_id
  instance_type               = "t3.medium"
  iam_instance_profile        = var.instance_profile
  subnet_id                   = aws_subnet.public.id
  vpc_security_group_ids      = [aws_security_group.nodes.id]
  associate_public_ip_address = true

  # The cloud controller manager reads the cluster's name here, and tags its load balancers with it.
  tags = { "kubernetes.io/cluster/${local.name}" = "owned" }

  depends_on = [aws_route.internet]
}
