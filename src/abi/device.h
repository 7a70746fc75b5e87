/* SPDX-License-Identifier: GPL-2.0-only */
/* The character device, through which events are opened. */
#ifndef PMUTAP_ABI_DEVICE_H
#define PMUTAP_ABI_DEVICE_H

int pmutap_device_init(void);
void pmutap_device_exit(void);

#endif /* PMUTAP_ABI_DEVICE_H */
