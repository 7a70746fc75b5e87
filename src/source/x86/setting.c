// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/slab.h>

#include "compat/fs.h"
#include "source/x86/setting.h"

/* Returns the length of the text, which is whole and terminated, or a negative errno. */
static ssize_t read_setting(const char *path, char *text, size_t size)
{
	struct file *file = pmutap_open_as_init(path, O_RDONLY);
	ssize_t length;
	loff_t pos = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	length = kernel_read(file, text, size - 1, &pos);
	filp_close(file, NULL);
	if (length < 0)
		return length;
	text[length] = '\0';
	return length == size - 1 ? -E2BIG : length;
}

static ssize_t write_setting(const char *path, const char *text, size_t length)
{
	struct file *file = pmutap_open_as_init(path, O_WRONLY);
	ssize_t written;
	loff_t pos = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	written = kernel_write(file, text, length, &pos);
	filp_close(file, NULL);
	return written;
}

u32 pmutap_setting_number(const char *path)
{
	char text[16];
	u32 number;

	if (read_setting(path, text, sizeof(text)) < 0 || kstrtou32(text, 10, &number))
		return 0;
	return number;
}

bool pmutap_setting_flag(const char *path)
{
	char text[16];
	bool flag;

	return read_setting(path, text, sizeof(text)) > 0 && !kstrtobool(text, &flag) && flag;
}

int pmutap_setting_rewrite(const char *path)
{
	char *text = kmalloc(PAGE_SIZE, GFP_KERNEL);
	ssize_t length = text ? read_setting(path, text, PAGE_SIZE) : -ENOMEM;

	if (length >= 0)
		length = write_setting(path, text, length);
	kfree(text);
	return length < 0 ? length : 0;
}
