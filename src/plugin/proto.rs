//! The code that `build.rs` generates from `proto/`.

pub mod terraform {
    tonic::include_proto!("tfplugin6");
}

pub mod controller {
    tonic::include_proto!("plugin");
}

pub mod health {
    tonic::include_proto!("grpc.health.v1");
}
