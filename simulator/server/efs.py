"""EFS: a mount target has an interface that only EFS may remove."""

import json

from moto.efs.responses import TYPE_RESPONSE, EFSResponse

from simulator.server import interfaces
from simulator.server.world import World


class Efs(EFSResponse):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def create_mount_target(self) -> TYPE_RESPONSE:
        body, headers = super().create_mount_target()
        target = self.efs_backend.mount_targets_by_id[json.loads(body)["MountTargetId"]]
        ec2 = self.efs_backend.ec2_backend

        # moto's own has a list for its address.
        ec2.delete_network_interface(target.network_interface_id)
        interface = ec2.create_network_interface(
            target.subnet_id,
            target.ip_address,
            group_ids=target.security_groups,
            description=f"EFS mount target for {target.file_system_id} ({target.mount_target_id})",
        )
        target.set_network_interface(interface)
        interfaces.hand_to_service(self.world, interface, interfaces.managed("efs"))
        return json.dumps(target.info_json()), headers
