resource "cleanup_guard" "eks" {
  vpc_id             = module.vpc.vpc_id
  security_group_ids = [module.eks.node_security_group_id] # deleted only after the guard is done
  depends_on         = [module.vpc]                        # so are subnets, NAT and the gateway
}
