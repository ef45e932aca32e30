_target_: medsyn.jobs.tracking.Tracker
