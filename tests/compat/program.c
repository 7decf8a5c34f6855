/* A caller of release 0.1, which uses every function. It must build and pass with every later
 * library: with the frozen header beside it, as a program already shipped, and with the present
 * header, as one being rebuilt. Edit neither this file nor that header. */
#include <ringflake.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == RINGFLAKE_OK)

static const uint64_t SECOND_US = 1000000;

static void check(bool holds, const char *condition, int line) {
    if (!holds) {
        fprintf(stderr, "line %d: not true: %s (%s)\n", line, condition, ringflake_last_error());
        exit(EXIT_FAILURE);
    }
}

/* On the heap and of the exact size, so that valgrind sees a library that goes past its end. */
static void *new_struct(size_t size) {
    size_t *made = calloc(1, size);
    CHECK(made != NULL);
    *made = size;
    return made;
}

static void decodes(void) {
    ringflake_decoded *parts = new_struct(sizeof *parts);
    OK(ringflake_decode("discord", UINT64_C(175928847299117063), parts));
    CHECK(parts->unix_us == UINT64_C(1462015105796000));
    CHECK(parts->node == 32 && parts->sequence == 7);
    free(parts);
}

static void takes_in_every_way(ringflake_consumer *consumer, uint64_t ids[6]) {
    size_t written;
    OK(ringflake_next_id(consumer, &ids[0]));
    OK(ringflake_next_id_timeout(consumer, 60 * SECOND_US, &ids[1]));
    OK(ringflake_try_next_id(consumer, &ids[2]));
    OK(ringflake_fill(consumer, &ids[3], 1, &written));
    OK(ringflake_fill_timeout(consumer, 60 * SECOND_US, &ids[4], 1, &written));
    OK(ringflake_try_fill(consumer, &ids[5], 1, &written));
    CHECK(written == 1);
    for (int index = 1; index < 6; index++) {
        CHECK(ids[index - 1] < ids[index]);
    }
}

static void leases_a_node(const ringflake_store *store) {
    ringflake_pipeline_options *options = new_struct(sizeof *options);
    options->store = store;
    options->layout = "sonyflake";
    options->namespace_name = "players";
    options->first_node = 456;
    options->node_count = 1;
    options->horizon_us = 600 * SECOND_US;
    options->lease_wait_us = SECOND_US;
    options->max_age_us = 60 * SECOND_US;
    options->producer_wait = RINGFLAKE_WAIT_SLEEPING;
    options->capacity = 512;
    options->run_length = 32;
    ringflake_pipeline *pipeline;
    OK(ringflake_pipeline_start(options, &pipeline));
    OK(ringflake_pipeline_wait_until_full(pipeline, 60 * SECOND_US));
    free(options);

    ringflake_stats *stats = new_struct(sizeof *stats);
    OK(ringflake_pipeline_stats(pipeline, stats));
    CHECK(stats->generated > 0 && stats->discarded == 0 && stats->empty_waits == 0);
    CHECK(stats->capacity == 512 && stats->fill_level > 0.99);
    CHECK(stats->node == 456 && stats->lease_left_us > 300 * SECOND_US);
    CHECK(stats->segment_ids_left == RINGFLAKE_ABSENT && stats->store_failures == 0);
    OK(ringflake_pipeline_last_failure(pipeline));
    free(stats);

    uint64_t ids[6];
    ringflake_consumer *consumer;
    OK(ringflake_consumer_new(pipeline, RINGFLAKE_WAIT_BLOCKING, &consumer));
    takes_in_every_way(consumer, ids);
    CHECK((ids[0] & 0xffff) == 456 && (ids[5] & 0xffff) == 456);

    OK(ringflake_pipeline_shutdown(pipeline, 60 * SECOND_US));
    CHECK(ringflake_next_id(consumer, ids) == RINGFLAKE_CLOSED);
    ringflake_consumer_free(consumer);
    ringflake_pipeline_free(pipeline);
}

static void draws_on_a_segment(const ringflake_store *store) {
    OK(ringflake_store_create_segment(store, "orders", 10000, RINGFLAKE_START_FROM_CLOCK));
    CHECK(ringflake_store_create_segment(store, "orders", 1, 1) == RINGFLAKE_TAG_EXISTS);

    ringflake_pipeline_options options = {
        .size = sizeof options, .store = store, .segment = "orders"};
    ringflake_pipeline *pipeline;
    ringflake_consumer *consumer;
    uint64_t ids[6];
    OK(ringflake_pipeline_start(&options, &pipeline));
    OK(ringflake_consumer_new(pipeline, RINGFLAKE_WAIT_DEFAULT, &consumer));
    takes_in_every_way(consumer, ids);
    CHECK(ids[0] >> 20 > UINT64_C(1700000000000));
    ringflake_consumer_free(consumer);
    ringflake_pipeline_free(pipeline);
}

static void is_told_what_went_wrong(void) {
    ringflake_pipeline_options options = {.size = sizeof options};
    ringflake_pipeline *pipeline;
    CHECK(ringflake_pipeline_start(&options, &pipeline) == RINGFLAKE_INVALID_ARGUMENT);
    options.node_count = 1;
    options.pin_producer = true;
    options.producer_core = 70000;
    CHECK(ringflake_pipeline_start(&options, &pipeline) == RINGFLAKE_INVALID_ARGUMENT);
    CHECK(strstr(ringflake_last_error(), "70000"));

    CHECK(ringflake_pin_current_thread(70000) == RINGFLAKE_INVALID_ARGUMENT);
    CHECK(ringflake_pipeline_start(NULL, &pipeline) == RINGFLAKE_NULL_POINTER);
    CHECK(ringflake_status_is_transient(RINGFLAKE_NOT_READY));
    CHECK(!ringflake_status_is_transient(RINGFLAKE_CLOSED));
    CHECK(strlen(ringflake_status_message(RINGFLAKE_TIMED_OUT)) > 0);
}

int main(void) {
    ringflake_store_options *options = new_struct(sizeof *options);
    options->url = "memory:";
    options->timeout_us = 60 * SECOND_US;
    ringflake_store *store;
    OK(ringflake_store_open(options, &store));
    free(options);

    decodes();
    leases_a_node(store);
    draws_on_a_segment(store);
    is_told_what_went_wrong();
    ringflake_store_free(store);
}
