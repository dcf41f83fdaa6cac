//! The teacher-forced start. Until their samplers come on, the runs of one seed make the same
//! updates. So the first of them leads: it trains and answers for the others, which follow it.

use adapbridge_app_shared::protocol::{Request, Response};
use leptos::prelude::*;

use super::Comparison;
use crate::{
    error::PageError,
    worker::{Worker, call},
};

impl Comparison {
    pub(super) async fn find_followers(self, worker: &Worker) -> Result<(), PageError> {
        let ended: Vec<bool> =
            self.runs.read_untracked().iter().map(|run| run.end.is_some()).collect();
        let mut followers = Vec::new();
        if ended.iter().filter(|&&ended| !ended).count() > 1 {
            let request = Request::Followers(self.which(0).job);
            followers = call!(worker, request, &self.files(), Response::Followers(all) => all)?;
        }
        for (leader, followers) in followers.iter_mut().enumerate() {
            followers.retain(|&run| !ended[leader] && !ended[run]);
        }
        self.resources.write_value().followers = followers;
        Ok(())
    }

    /// Whether another run trains for this one.
    pub(super) fn follows(self, run: usize) -> bool {
        self.resources.read_value().followers.iter().any(|followers| followers.contains(&run))
    }

    /// A run, and then those that it trains for.
    pub(super) fn with_followers(self, run: usize) -> Vec<usize> {
        let followers = self.resources.read_value().followers.get(run).cloned();
        [vec![run], followers.unwrap_or_default()].concat()
    }

    /// Ends a shared start: saves it for every run, and lets the followers go.
    pub(super) async fn part(self, worker: &Worker, leader: usize) -> Result<(), PageError> {
        // Their questions go to their saved weights, until each is open in a worker of its own.
        let followers = self.with_followers(leader).split_off(1);
        self.resources.write_value().workers.retain(|(run, _)| !followers.contains(run));
        self.save_by(Request::Part(self.which(leader)), worker, self.which(leader)).await?;
        self.release_followers(leader);
        Ok(())
    }

    pub(super) fn release_followers(self, leader: usize) {
        if let Some(followers) = self.resources.write_value().followers.get_mut(leader) {
            followers.clear();
        }
        self.wake_runs();
    }
}
