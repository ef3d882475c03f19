//! Runs the provider's code for each request: cancellable, and with panics caught.

use std::sync::Arc;

use tokio::sync::{Mutex, RwLock};
use tokio::task::JoinError;
use tokio_util::sync::CancellationToken;

use super::Diagnostic;

pub struct Requests {
    shutdown: CancellationToken,
    /// The parent of every running request's token. Each stop replaces it.
    until_stop: Mutex<CancellationToken>,
    /// Each running request holds a read lock.
    running: Arc<RwLock<()>>,
}

impl Requests {
    pub fn new(shutdown: CancellationToken) -> Self {
        Self {
            until_stop: Mutex::new(shutdown.child_token()),
            shutdown,
            running: Arc::default(),
        }
    }

    /// If the client goes away this future is dropped. The work, on a task of its own, is then
    /// cancelled rather than cut short, so it can still record what it has done.
    pub async fn run<T, F>(
        &self,
        work: impl FnOnce(CancellationToken) -> F,
    ) -> Result<T, Diagnostic>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Diagnostic>> + Send + 'static,
    {
        let cancel = self.until_stop.lock().await.child_token();
        let _cancel_when_dropped = cancel.clone().drop_guard();
        let running = Arc::clone(&self.running).read_owned().await;
        let work = work(cancel);
        let task = tokio::spawn(async move {
            let _running = running;
            work.await
        });
        task.await.map_err(crashed)?
    }

    /// Cancels the requests that are running, and no later one.
    pub async fn stop(&self) {
        let mut until_stop = self.until_stop.lock().await;
        std::mem::replace(&mut *until_stop, self.shutdown.child_token()).cancel();
    }

    pub async fn finished(&self) {
        drop(self.running.write().await);
    }
}

fn crashed(error: JoinError) -> Diagnostic {
    Diagnostic::bug(format_args!("The provider crashed: {error}"))
}
