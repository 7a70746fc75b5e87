/* SPDX-License-Identifier: GPL-2.0-only */
/* What a cgroup's path tells of its owner.  The results are interned, or NULL if it tells nothing. */
#ifndef PMUTAP_OUTPUT_CGROUP_OWNER_H
#define PMUTAP_OUTPUT_CGROUP_OWNER_H

/* The id of a container of Docker, containerd, CRI-O or Podman; or the name of one of LXC or systemd-nspawn. */
const char *cgroup_container(const char *path);
/* The systemd service or scope.  Under a user's own manager, that is the user's unit. */
const char *cgroup_unit(const char *path);

#endif
