// SPDX-License-Identifier: GPL-2.0-only
/*
 * Batches of samples.
 *
 * Each sample still goes through perf_event_output(), and reserves its own
 * space. So there is one record writer, and a buffer that fills in mid-batch
 * counts exactly the samples that did not fit.
 */
#include <linux/perf_batch.h>

#include "internal.h"

#define PERF_BATCH_CONSTANTS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU)

/**
 * perf_batch_begin - start a run of samples
 * @batch: storage, until perf_batch_end()
 * @event: the event that they belong to
 *
 * The reader sees nothing new in the event's ring buffer until the batch ends.
 * Batches may overlap, also on one buffer, but must end in reverse order: only
 * the outermost holder of a buffer knows all the wake-ups that are due.
 *
 * Context: Interrupts off or NMI, from here to perf_batch_end().
 */
void perf_batch_begin(struct perf_batch *batch, struct perf_event *event)
{
	batch->event = event;
	batch->known = 0;
	batch->held = perf_output_hold(&batch->hold, event);
}

static void perf_batch_remember(struct perf_batch *batch, const struct perf_sample_data *data)
{
	batch->known = data->type & PERF_BATCH_CONSTANTS;
	if (batch->known & PERF_SAMPLE_TID) {
		batch->pid = data->tid_entry.pid;
		batch->tid = data->tid_entry.tid;
	}
	if (batch->known & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER))
		batch->id = data->id;
	if (batch->known & PERF_SAMPLE_STREAM_ID)
		batch->stream_id = data->stream_id;
	if (batch->known & PERF_SAMPLE_CPU)
		batch->cpu = data->cpu_entry.cpu;
}

/**
 * perf_batch_output - write one sample of a batch
 * @batch: the batch
 * @data: as for perf_event_output(). The task, the IDs and the CPU are those of
 *	  the batch's first sample.
 * @regs: as for perf_event_output()
 *
 * Return: 0, or -ENOSPC if the sample was lost.
 */
int perf_batch_output(struct perf_batch *batch, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	if (batch->known) {
		data->tid_entry.pid = batch->pid;
		data->tid_entry.tid = batch->tid;
		data->id = batch->id;
		data->stream_id = batch->stream_id;
		data->cpu_entry.cpu = batch->cpu;
		data->cpu_entry.reserved = 0;
		data->sample_flags |= batch->known;
	} else {
		perf_prepare_sample(data, batch->event, regs);
		perf_batch_remember(batch, data);
	}
	return perf_event_output(batch->event, data, regs);
}

/**
 * perf_batch_end - publish a batch's samples, and wake the reader if that is due
 * @batch: the batch
 */
void perf_batch_end(struct perf_batch *batch)
{
	if (batch->held)
		perf_output_end(&batch->hold);
}
