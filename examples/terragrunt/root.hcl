# Two units with a state each. `terragrunt run --all destroy` takes the cluster first, then the VPC.

remote_state {
  backend  = "local"
  config   = { path = "${get_terragrunt_dir()}/terraform.tfstate" }
  generate = { path = "backend.tf", if_exists = "overwrite" }
}

inputs = {
  name   = "demo"
  region = "eu-west-1"
}
