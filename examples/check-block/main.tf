# Warns in every plan while a deleted cluster has leftovers. It removes nothing, so it suits the
# state of a VPC that outlives its clusters.

terraform {
  required_version = ">= 1.5"

  required_providers {
    cleanup = { source = "terraform.local/local/cleanup" }
  }
}

variable "vpc_id" {
  description = "The VPC to look in."
  type        = string
}

variable "cluster_name" {
  description = "The cluster to look for, alive or not."
  type        = string
}

check "no_leftovers" {
  data "cleanup_leftovers" "cluster" {
    vpc_id       = var.vpc_id
    cluster_name = var.cluster_name
  }

  # A live cluster's objects are listed too, as what would be removed once it is gone.
  assert {
    condition     = data.cleanup_leftovers.cluster.phase != "gone" || length(data.cleanup_leftovers.cluster.removable_ids) == 0
    error_message = "${var.cluster_name} is gone, but left: ${join(", ", data.cleanup_leftovers.cluster.removable_ids)}"
  }
}
