/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_CPU_NODE_H
#define PMUTAP_CPU_NODE_H

#include <linux/nodemask.h>
#include <linux/topology.h>

/* Where to allocate what @cpu uses for each sample.  For -1, or an absent CPU, it is anywhere. */
static inline int pmutap_node_of(int cpu)
{
	int node = cpu < 0 ? NUMA_NO_NODE : cpu_to_node(cpu);

	return node != NUMA_NO_NODE && node_online(node) ? node : NUMA_NO_NODE;
}

#endif /* PMUTAP_CPU_NODE_H */
