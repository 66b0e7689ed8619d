/* The emulated guest's only program. ../image.py packs it, and ../job.py describes the files of a job. */
#pragma once

/* Says what failed, with errno, and exits. In the first process that stops the guest. */
_Noreturn void fail(const char *action, const char *subject);

/* Makes the host's files the root. Returns a descriptor of the folder of jobs. */
int set_up_machine(void);

/* Runs the job in the current folder, and writes its status there. */
void run_job(void);
