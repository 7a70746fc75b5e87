// SPDX-License-Identifier: GPL-2.0-only
/* Sample a busy child with nothing but the device, mmap and poll. */
#include <err.h>
#include <fcntl.h>
#include <linux/pmutap.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
		.sample_type = PERF_SAMPLE_IP,
		.exclude_kernel = 1,
		.wakeup_events = 10,
	};
	struct pmutap_open args = {
		.size = sizeof(args), .cpu = -1, .group_fd = -1, .attr = (uintptr_t)&attr,
	};
	size_t page = getpagesize(), size = 8 * page;
	int device = open(PMUTAP_DEVICE, O_RDWR), samples = 0;
	struct pollfd event = { .events = POLLIN };
	struct perf_event_mmap_page *ring;
	pid_t parent = getpid();

	if (device < 0)
		err(1, PMUTAP_DEVICE);
	args.pid = fork();
	if (!args.pid) {
		while (getppid() == parent)
			for (int i = 0; i < 100000; i++)
				__asm__ volatile("");
		_exit(0);
	}
	event.fd = args.pid < 0 ? -1 : ioctl(device, PMUTAP_IOC_OPEN, &args);
	if (event.fd < 0)
		err(1, "cannot open the event");
	ring = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, event.fd, 0);
	if (ring == MAP_FAILED)
		err(1, "cannot map the ring");

	while (samples < 50 && poll(&event, 1, -1) > 0 && !(event.revents & POLLHUP)) {
		uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
		char *data = (char *)ring + page;

		/* Records are made of 8-byte words, and no word wraps. */
		for (uint64_t at = ring->data_tail; at != head;) {
			struct perf_event_header *record = (void *)(data + at % size);
			__u64 *ip = (void *)(data + (at + sizeof(*record)) % size);

			if (record->type == PERF_RECORD_SAMPLE)
				printf("sample %d at %#llx\n", ++samples, *ip);
			at += record->size;
		}
		__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	}
	return kill(args.pid, SIGKILL);
}
