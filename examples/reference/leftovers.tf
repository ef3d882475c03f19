data "cleanup_leftovers" "eks" {
  vpc_id             = module.vpc.vpc_id
  security_group_ids = [module.eks.node_security_group_id]
}

output "kept_by_the_guard" {
  value = {
    for object in data.cleanup_leftovers.eks.objects : object.id => object.reason
    if object.verdict == "keep"
  }
}
