"""RDS: a database has interfaces in its subnet group, and takes time to go."""

from typing import Any

from moto.core.responses import ActionResult
from moto.ec2.models import ec2_backends
from moto.rds.responses import RDSResponse

from simulator.server import groups, interfaces
from simulator.server.wire import AwsError
from simulator.server.world import World


class Rds(RDSResponse):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def _database(self) -> Any:
        [database] = self.backend.describe_db_instances(self.params["DBInstanceIdentifier"])
        return database

    def create_db_instance(self) -> ActionResult:
        ec2 = ec2_backends[self.current_account][self.region]
        if not (name := self.params.get("DBSubnetGroupName")):
            raise AwsError("InvalidSubnet", "No default subnet detected in VPC.")
        [subnet_group] = self.backend.describe_db_subnet_groups(name)
        if not self.params.get("VpcSecurityGroupIds"):
            in_vpc = (each for each in groups.every(ec2) if each.vpc_id == subnet_group.vpc_id)
            self.params["VpcSecurityGroupIds"] = [each.id for each in in_vpc if each.is_default]
        result = super().create_db_instance()

        database = self._database()
        group_ids = self.params["VpcSecurityGroupIds"]
        self.world.interfaces_of[database.arn] = made = [
            interfaces.create(ec2, subnet["SubnetIdentifier"], group_ids, "RDSNetworkInterface")
            for subnet in subnet_group.subnets[: 2 if database.multi_az else 1]
        ]
        for interface in made:
            public = bool(database.publicly_accessible)
            interfaces.hand_to_service(self.world, interface, interfaces.DATABASE, public)
        return result

    def delete_db_instance(self) -> ActionResult:
        database = self._database()
        name = database.db_instance_identifier
        if database.status == "deleting":
            raise AwsError("InvalidDBInstanceState", f"Instance {name} is already being deleted.")
        result = super().delete_db_instance()
        # moto forgets it at once.
        databases = self.backend.databases
        databases[name] = database

        def end() -> None:
            del databases[name]
            interfaces.release(self.world, database.arn)

        self.world.timeline.after(self.world.settings.database_deletion, end)
        return result
