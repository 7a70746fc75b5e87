// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read-only disks whose images QEMU has mapped into the guest, as the memory of
 * ivshmem devices.  A read is a copy, so it never waits for the host, and under
 * --icount takes the same time in every run.  The device in PCI slot N is /dev/mappedN.
 */
#include <linux/blkdev.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/version.h>

#define IVSHMEM_DEVICE	0x1110
#define MEMORY_BAR	2

static void read_mapped(const struct gendisk *disk, struct bio *bio)
{
	const char *image = disk->private_data;
	struct bvec_iter iter;
	struct bio_vec vec;

	if (bio_op(bio) != REQ_OP_READ) {
		bio_io_error(bio);
		return;
	}
	bio_for_each_segment(vec, bio, iter)
		memcpy(page_address(vec.bv_page) + vec.bv_offset,
		       image + (iter.bi_sector << SECTOR_SHIFT), vec.bv_len);
	bio_endio(bio);
}

/* This has to suit only the kernels that the tests boot. */
#if KERNEL_VERSION(5, 11, 0) > LINUX_VERSION_CODE
static blk_qc_t submit_mapped(struct bio *bio)
{
	read_mapped(bio->bi_disk, bio);
	return BLK_QC_T_NONE;
}

static struct gendisk *new_disk(void)
{
	struct gendisk *disk = alloc_disk(0);

	if (disk) {
		disk->flags = GENHD_FL_EXT_DEVT | GENHD_FL_NO_PART_SCAN;
		disk->queue = blk_alloc_queue(NUMA_NO_NODE);
	}
	return disk && disk->queue ? disk : ERR_PTR(-ENOMEM);
}

static int publish_disk(struct gendisk *disk)
{
	add_disk(disk);
	return 0;
}
#else
static void submit_mapped(struct bio *bio)
{
	read_mapped(bio->bi_bdev->bd_disk, bio);
}

static struct gendisk *new_disk(void)
{
#if KERNEL_VERSION(6, 9, 0) > LINUX_VERSION_CODE
	return blk_alloc_disk(NUMA_NO_NODE) ?: ERR_PTR(-ENOMEM);
#else
	return blk_alloc_disk(NULL, NUMA_NO_NODE);
#endif
}

static int publish_disk(struct gendisk *disk)
{
	disk->flags |= GENHD_FL_NO_PART;
	return add_disk(disk);
}
#endif

static const struct block_device_operations mapped_ops = {
	.owner		= THIS_MODULE,
	.submit_bio	= submit_mapped,
};

static int mapped_probe(struct pci_dev *dev, const struct pci_device_id *id)
{
	size_t size = pci_resource_len(dev, MEMORY_BAR);
	int err = pcim_enable_device(dev);
	struct gendisk *disk;
	void *image;

	if (err)
		return err;
	image = devm_memremap(&dev->dev, pci_resource_start(dev, MEMORY_BAR), size, MEMREMAP_WB);
	if (IS_ERR(image))
		return PTR_ERR(image);
	disk = new_disk();
	if (IS_ERR(disk))
		return PTR_ERR(disk);

	disk->fops = &mapped_ops;
	disk->private_data = image;
	snprintf(disk->disk_name, sizeof(disk->disk_name), "mapped%u", PCI_SLOT(dev->devfn));
	set_capacity(disk, size >> SECTOR_SHIFT);
	set_disk_ro(disk, true);
	err = publish_disk(disk);
	if (err)
		put_disk(disk);
	return err;
}

static const struct pci_device_id mapped_ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, IVSHMEM_DEVICE) },
	{}
};

static struct pci_driver mapped_driver = {
	.name				= "mapped_disk",
	.id_table			= mapped_ids,
	.probe				= mapped_probe,
	.driver.suppress_bind_attrs	= true,
};

/* The guest's root is on one of them, so the module never goes.  Without PCI it is not used. */
static int __init mapped_init(void)
{
	return pci_register_driver(&mapped_driver);
}
module_init(mapped_init);

MODULE_DESCRIPTION("Disks in memory that QEMU has mapped");
MODULE_LICENSE("GPL");
