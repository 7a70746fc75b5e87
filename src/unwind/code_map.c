// SPDX-License-Identifier: GPL-2.0-only
/*
 * A map is made empty at an exec, or else from the kernel's mappings when a walk first needs
 * it; a fork copies nothing.  The mapping hook then keeps it up to date in place, since that
 * hook may neither allocate nor lock.  A map that runs out of room is given up, and made again.
 *
 * Nothing reports an unmap.  So an entry stays until a new mapping overlaps it, which does no
 * harm, as no code runs there meanwhile.  Nor does anything report the end of an address space.
 * A map pins its mm_struct, so that no other gets the address, and a reaper looks for the dead.
 *
 * The mm's mmap_lock orders the writers of a map.  A reader copies an entry out, and then
 * checks that the stamp is still the same.
 */
#include <linux/hashtable.h>
#include <linux/random.h>
#include <linux/sched/task.h>
#include <linux/siphash.h>
#include <linux/slab.h>
#include <uapi/linux/pmutap.h>

#include "bounds.h"
#include "compat/fs.h"
#include "compat/irq_work.h"
#include "compat/mm.h"
#include "unwind/code_map.h"
#include "unwind/patience.h"

/* Entries to spare in a new map.  With these alone it takes a kilobyte. */
#define SPARE_CODE	20

#define REAP_INTERVAL	HZ
/* In a storm of execs, the reaper also runs after each so many. */
#define REAP_BATCH	256

#define REQUEST_BITS	5

struct code_map {
	struct hlist_node node;
	struct mm_struct *mm;
	u32 stamp;		/* zero while it changes, and once it is given up */
	u32 nr, room;		/* no room at all: the process is beyond the limit */
	struct rcu_head rcu;
	struct pmutap_code code[];	/* by address */
};

static DEFINE_HASHTABLE(code_maps, 10);
static DEFINE_RAW_SPINLOCK(code_maps_lock);
static DEFINE_MUTEX(code_users_mutex);
static unsigned int code_users;		/* changed under both */
static unsigned int maps_made;		/* code_maps_lock */

static struct workqueue_struct *code_wq;
static struct task_struct *requesters[1 << REQUEST_BITS];
static siphash_key_t key_secret;

static u32 new_stamp(void)
{
	static atomic_t last;

	return atomic_inc_return(&last) ?: atomic_inc_return(&last);
}

/* Under RCU, or code_maps_lock. */
static struct code_map *code_map_of(const struct mm_struct *mm)
{
	struct code_map *map;

	hash_for_each_possible_rcu(code_maps, map, node, (unsigned long)mm,
				   lockdep_is_held(&code_maps_lock) || irqs_disabled() || in_nmi())
		if (map->mm == mm)
			return map;
	return NULL;
}

/* The index of the first entry that ends after @address. */
static u32 first_ending_after(const struct code_map *map, u32 nr, u64 address)
{
	u32 low = 0, high = nr;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (READ_ONCE(map->code[middle].end) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

u32 pmutap_code_map_stamp(struct mm_struct *mm)
{
	struct code_map *map = code_map_of(mm);

	return map ? READ_ONCE(map->stamp) : 0;
}

static bool has_code_map(struct mm_struct *mm)
{
	bool found;

	rcu_read_lock();
	found = pmutap_code_map_stamp(mm);
	rcu_read_unlock();
	return found;
}

/* Whether what has been read of @map since it had @stamp can be believed. */
static bool is_unchanged(const struct code_map *map, u32 stamp)
{
	/* Pairs with the barrier in update_map(). */
	smp_rmb();
	return stamp && READ_ONCE(map->stamp) == stamp && map->room;
}

static int search_map(const struct code_map *map, u64 address, struct pmutap_code *code)
{
	/* Pairs with the release in update_map(). */
	u32 stamp = smp_load_acquire(&map->stamp), nr = READ_ONCE(map->nr);
	u32 index = first_ending_after(map, nr, address);

	if (index < nr)
		*code = data_race(map->code[index]);	/* checked by the stamp */
	if (!is_unchanged(map, stamp))
		return -EAGAIN;
	return index < nr && code->start <= address ? 0 : -ENOENT;
}

int pmutap_code_find(struct mm_struct *mm, u64 address, struct pmutap_code *code)
{
	struct code_map *map;
	int err;

	rcu_read_lock();
	map = code_map_of(mm);
	err = map ? search_map(map, address, code) : -EAGAIN;
	rcu_read_unlock();
	return err;
}

bool pmutap_code_search(struct mm_struct *mm, bool (*match)(const struct pmutap_code *code, void *arg),
			void *arg)
{
	struct code_map *map;
	bool valid = false;

	rcu_read_lock();
	map = code_map_of(mm);
	if (map) {
		/* Pairs with the release in update_map(). */
		u32 stamp = smp_load_acquire(&map->stamp), nr = READ_ONCE(map->nr);

		/* An entry may be changing; the stamp then says so. */
		for (u32 i = 0; i < nr && !data_race(match(&map->code[i], arg)); i++)
			;
		valid = is_unchanged(map, stamp);
	}
	rcu_read_unlock();
	return valid;
}

/* A file that is rewritten in place gets a new key.  Containers' layers keep the lower file's. */
static u64 key_of(const struct inode *inode)
{
	struct timespec64 changed = inode_get_mtime(inode);

	/* The size is read without its lock, which an interrupted writer may hold. */
	return siphash_4u64((u64)inode->i_sb->s_dev << 32 | inode->i_generation, inode->i_ino,
			    READ_ONCE(inode->i_size), timespec64_to_ns(&changed), &key_secret) |
	       BIT_ULL(63);
}

static bool is_vdso(struct vm_area_struct *vma)
{
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;

	return name && !strcmp(name, "[vdso]");
}

static u64 file_bias(const struct vm_area_struct *vma)
{
	return ((u64)vma->vm_pgoff << PAGE_SHIFT) - vma->vm_start;
}

static struct pmutap_code code_of_file(const struct vm_area_struct *vma)
{
	const struct inode *shown = file_user_inode(vma->vm_file);

	return (struct pmutap_code){
		vma->vm_start, vma->vm_end, file_bias(vma), key_of(file_inode(vma->vm_file)),
		shown->i_ino, shown->i_sb->s_dev,
	};
}

/* The key is zero for generated code.  Loaders map privately, so any that is shared is such. */
static struct pmutap_code code_in(struct vm_area_struct *vma)
{
	struct pmutap_code code = { vma->vm_start, vma->vm_end, -(u64)vma->vm_start };

	if (!(vma->vm_flags & VM_EXEC) || vma->vm_flags & VM_MAYSHARE)
		return code;
	if (vma->vm_file)
		return code_of_file(vma);
	if (is_vdso(vma))
		code.key = PMUTAP_KEY_VDSO;
	return code;
}

/*
 * A program can move its own code to anonymous memory at the same address, for the sake of huge
 * pages.  Its table then holds as before.
 */
static bool is_moved_text(const struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;

	return (!vma->vm_file || vma->vm_flags & VM_HUGETLB) && vma->vm_start < mm->end_code &&
	       vma->vm_end > mm->start_code;
}

/* The entries from @first to before @last overlap @new.  False if there is no room. */
static bool replace_code(struct code_map *map, u32 first, u32 last, const struct pmutap_code *new)
{
	struct pmutap_code parts[3];
	u32 nr = 0;

	if (first < last && map->code[first].start < new->start) {
		parts[nr] = map->code[first];
		parts[nr++].end = new->start;
	}
	if (new->key)
		parts[nr++] = *new;
	if (first < last && map->code[last - 1].end > new->end) {
		parts[nr] = map->code[last - 1];
		parts[nr++].start = new->end;
	}
	if (map->nr - (last - first) + nr > map->room)
		return false;

	memmove(&map->code[first + nr], &map->code[last], (map->nr - last) * sizeof(*new));
	memcpy(&map->code[first], parts, nr * sizeof(*new));
	WRITE_ONCE(map->nr, map->nr - (last - first) + nr);
	return true;
}

static void update_map(struct code_map *map, const struct pmutap_code *new)
{
	u32 first = first_ending_after(map, map->nr, new->start), last = first;

	while (last < map->nr && map->code[last].start < new->end)
		last++;
	if (first == last && !new->key)
		return;

	WRITE_ONCE(map->stamp, 0);
	/* A reader that sees any of the change sees that too.  Pairs with search_map(). */
	smp_wmb();
	if (replace_code(map, first, last, new))
		smp_store_release(&map->stamp, new_stamp());	/* pairs with search_map() */
}

void pmutap_code_map_note(struct vm_area_struct *vma)
{
	struct pmutap_code new;
	struct code_map *map;

	/* Older kernels grow a stack with mmap_lock held only for reading. */
	if (!(vma->vm_flags & VM_EXEC) || vma->vm_flags & VM_GROWSDOWN || is_moved_text(vma))
		return;

	rcu_read_lock();
	map = code_map_of(vma->vm_mm);
	if (map && map->stamp && map->room) {
		new = code_in(vma);
		update_map(map, &new);
	}
	rcu_read_unlock();
}

static struct code_map *alloc_map(struct mm_struct *mm, u32 room, gfp_t gfp)
{
	struct code_map *map = kvmalloc(struct_size(map, code, room), gfp | __GFP_NOWARN);

	if (map)
		*map = (struct code_map){ .mm = mm, .stamp = new_stamp(), .room = room };
	return map;
}

static void reap_maps(bool all)
{
	for (unsigned int i = 0; i < HASH_SIZE(code_maps); i++) {
		struct code_map *map;

		while (!hlist_empty(&code_maps[i])) {
			raw_spin_lock(&code_maps_lock);
			hlist_for_each_entry(map, &code_maps[i], node)
				if (all || !atomic_read(&map->mm->mm_users))
					break;
			if (map)
				hash_del_rcu(&map->node);
			raw_spin_unlock(&code_maps_lock);
			if (!map)
				break;
			mmdrop(map->mm);
			kvfree_rcu(map, rcu);
			cond_resched();
		}
	}
}

static void reap_dead_maps(struct work_struct *work)
{
	reap_maps(false);
	if (READ_ONCE(code_users))
		queue_delayed_work(code_wq, to_delayed_work(work), REAP_INTERVAL);
}

static DECLARE_DEFERRABLE_WORK(reaper, reap_dead_maps);

/* Takes over @map.  It inherits the pin of any that it replaces. */
static void publish_map(struct code_map *map)
{
	struct code_map *unwanted;
	bool crowded = false;

	raw_spin_lock(&code_maps_lock);
	unwanted = code_users ? code_map_of(map->mm) : map;
	if (!unwanted) {
		mmgrab(map->mm);
		hash_add_rcu(code_maps, &map->node, (unsigned long)map->mm);
		crowded = !(++maps_made % REAP_BATCH);
	} else if (unwanted != map) {
		hlist_replace_rcu(&unwanted->node, &map->node);
	}
	raw_spin_unlock(&code_maps_lock);

	if (unwanted)
		kvfree_rcu(unwanted, rcu);
	if (crowded)
		mod_delayed_work(code_wq, &reaper, 0);
}

void pmutap_code_map_exec(void)
{
	struct code_map *map;

	/* There the allocator sleeps, so the map waits until it is needed. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || !READ_ONCE(code_users))
		return;
	map = alloc_map(current->mm, SPARE_CODE, GFP_NOWAIT);
	if (map)
		publish_map(map);
}

/* Moved text is known by what is left of its file on either side. */
static struct pmutap_code code_moved_to(struct vm_area_struct *vma, const struct vm_area_struct *before)
{
	struct vm_area_struct *after = find_vma(vma->vm_mm, vma->vm_end);
	struct pmutap_code code = {};

	if (before && before->vm_file && after && after->vm_file == before->vm_file &&
	    file_bias(before) == file_bias(after))
		code = code_of_file(before);
	code.start = vma->vm_start;
	code.end = vma->vm_end;
	return code;
}

/* Stores the first @room entries, and returns how many there are. */
static u32 collect_code(struct mm_struct *mm, struct pmutap_code *to, u32 room)
{
	struct vm_area_struct *vma, *before = NULL;
	u32 nr = 0;

	for (vma = find_vma(mm, 0); vma; before = vma, vma = find_vma(mm, vma->vm_end)) {
		struct pmutap_code code = vma->vm_flags & VM_EXEC && is_moved_text(vma) ?
					  code_moved_to(vma, before) : code_in(vma);

		if (code.key && nr++ < room)
			*to++ = code;
		cond_resched();
	}
	return nr;
}

void pmutap_code_map_make(struct mm_struct *mm)
{
	unsigned int patience = PMUTAP_PATIENCE;
	struct code_map *map;
	u32 nr;

	if (has_code_map(mm) || !pmutap_mmap_lock_soon(mm, &patience))
		return;
	nr = collect_code(mm, NULL, 0);
	map = alloc_map(mm, nr > PMUTAP_MAX_CODE_MAPPINGS ? 0 : nr + nr / 2 + SPARE_CODE, GFP_KERNEL);
	if (map) {
		map->nr = min(collect_code(mm, map->code, map->room), map->room);
		publish_map(map);
	}
	mmap_read_unlock(mm);
}

/* Any process can have its map made again and again.  So this rests for as long as it has worked. */
static void serve_requests(struct work_struct *work)
{
	u64 began = ktime_get_ns(), worked;

	for (unsigned int i = 0; i < ARRAY_SIZE(requesters); i++) {
		struct task_struct *task = xchg(&requesters[i], NULL);
		struct mm_struct *mm;

		if (!task)
			continue;
		mm = get_task_mm(task);
		if (mm) {
			pmutap_code_map_make(mm);
			mmput_async(mm);
		}
		put_task_struct(task);
	}
	worked = min_t(u64, ktime_get_ns() - began, NSEC_PER_SEC) / NSEC_PER_USEC;
	usleep_range(worked, 2 * worked);
}

static DECLARE_WORK(map_maker, serve_requests);
static struct irq_work map_maker_kick;

static void kick_map_maker(struct irq_work *work)
{
	queue_work(code_wq, &map_maker);
}

/* If its slot is taken, the task's next sample asks again. */
void pmutap_code_map_request(void)
{
	struct task_struct **slot = &requesters[hash_ptr(current->mm, REQUEST_BITS)];

	if (READ_ONCE(*slot))
		return;
	/* The running task's reference is never the last. */
	if (cmpxchg(slot, NULL, get_task_struct(current)))
		refcount_dec(&current->usage);
	else
		irq_work_queue(&map_maker_kick);
}

static void add_code_users(int change)
{
	mutex_lock(&code_users_mutex);
	raw_spin_lock(&code_maps_lock);
	WRITE_ONCE(code_users, code_users + change);
	raw_spin_unlock(&code_maps_lock);
	if (code_users)
		queue_delayed_work(code_wq, &reaper, REAP_INTERVAL);
	else
		reap_maps(true);
	mutex_unlock(&code_users_mutex);
}

void pmutap_code_maps_get(void)
{
	add_code_users(1);
}

void pmutap_code_maps_put(void)
{
	add_code_users(-1);
}

int pmutap_code_maps_init(void)
{
	get_random_bytes(&key_secret, sizeof(key_secret));
	map_maker_kick = IRQ_WORK_INIT_HARD(kick_map_maker);
	code_wq = alloc_workqueue("pmutap_code", WQ_UNBOUND, 0);
	return code_wq ? 0 : -ENOMEM;
}

/* After the hooks have gone. */
void pmutap_code_maps_exit(void)
{
	irq_work_sync(&map_maker_kick);
	cancel_delayed_work_sync(&reaper);
	destroy_workqueue(code_wq);
}
