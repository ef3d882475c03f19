terraform {
  required_providers {
    cleanup = { source = "terraform.local/local/cleanup" }
  }
}

provider "cleanup" {
  region = "eu-west-1"

  assume_role {
    role_arn = "arn:aws:iam::111122223333:role/terraform"
  }
}
