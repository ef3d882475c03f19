# No cluster here: a test run makes instances, security groups and key pairs, and tags each with
# its run id. Apply this before the tests and destroy it after them, whether or not they passed.

terraform {
  required_providers {
    cleanup = { source = "terraform.local/local/cleanup" }
  }
}

variable "vpc_id" {
  description = "The VPC that the test runs share."
  type        = string
}

variable "run_id" {
  description = "The value of this run's `TestRun` tag. No other run may use it."
  type        = string
}

resource "cleanup_guard" "run" {
  vpc_id = var.vpc_id

  # Your own statement of ownership: an object must carry both tags.
  owner_tags  = [{ Purpose = "integration-test", TestRun = var.run_id }]
  also_remove = ["instances", "key_pairs"]

  # No cluster shows that a teardown has begun, so without this the guard would only report.
  # With it, deleting this block removes the run's objects too.
  assume_teardown = true
}
