// SPDX-License-Identifier: GPL-2.0-only
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "abi/read_many.h"
#include "abi/sized.h"
#include "control/read.h"

/* The files keep their events from closing meanwhile. */
static int hold_events(struct pmutap_read_job *jobs, const s32 __user *fds, unsigned int nr,
		       const struct file_operations *event_fops)
{
	for (unsigned int i = 0; i < nr; i++) {
		s32 fd;

		if (get_user(fd, fds + i))
			return -EFAULT;
		jobs[i].file = fget(fd);
		if (!jobs[i].file || jobs[i].file->f_op != event_fops)
			return -EBADF;
		jobs[i].event = jobs[i].file->private_data;
	}
	return 0;
}

static int put_readings(const struct pmutap_read_job *jobs, const struct pmutap_read *request)
{
	void __user *to = u64_to_user_ptr(request->readings);
	u32 size = min_t(u32, request->reading_size, sizeof(struct pmutap_reading));

	for (const struct pmutap_read_job *job = jobs; job < jobs + request->nr; job++) {
		struct pmutap_reading reading = { .size = size, .flags = PMUTAP_READING_FAILED };

		if (!job->failed)
			reading = (struct pmutap_reading){
				.size		= size,
				.value		= job->totals.count,
				.enabled	= job->totals.running + job->totals.waiting,
				.running	= job->totals.running,
				.lost		= job->lost,
			};
		if (copy_to_user(to, &reading, size))
			return -EFAULT;
		to += request->reading_size;
	}
	return 0;
}

int pmutap_read_many(void __user *user, const struct file_operations *event_fops)
{
	struct pmutap_read_job *jobs;
	struct pmutap_read request;
	int err = pmutap_copy_sized_in(&request, sizeof(request), user);

	if (err)
		return err;
	if (request.reserved || request.reading_size < sizeof(u64))
		return -EINVAL;
	if (request.nr > PMUTAP_MAX_READ || request.reading_size > PAGE_SIZE)
		return -E2BIG;
	jobs = kvcalloc(request.nr, sizeof(*jobs), GFP_KERNEL);
	if (!jobs)
		return -ENOMEM;

	err = hold_events(jobs, u64_to_user_ptr(request.fds), request.nr, event_fops) ?:
	      pmutap_events_read(jobs, request.nr) ?: put_readings(jobs, &request);
	for (unsigned int i = 0; i < request.nr && jobs[i].file; i++)
		fput(jobs[i].file);
	kvfree(jobs);
	return err;
}
