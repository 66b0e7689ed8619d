// Writes, compacts, reads and scans a database. Its files are in memory, so that the disk is not what is timed.
#include "inputs.h"

#include <helpers/memenv/memenv.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>
#include <memory>
#include <string>

namespace {

constexpr uint32_t key_count = 50000;

std::string random_key() {
    return "user:" + std::to_string(1000000 + next_random(key_count));
}

void write_batches(leveldb::DB &db, int batches) {
    while (batches--) {
        leveldb::WriteBatch batch;
        for (int item = 0; item < 9; item++) {
            std::string value;
            while (value.size() < 80)
                value += next_word();
            batch.Put(random_key(), value);
        }
        batch.Delete(random_key());
        require(db.Write({}, &batch).ok(), "writing");
    }
}

size_t read_at_random(leveldb::DB &db, int reads) {
    size_t bytes = 0;
    for (std::string value; reads--;) {
        leveldb::Status status = db.Get({}, random_key(), &value);
        require(status.ok() || status.IsNotFound(), "reading");
        bytes += status.ok() ? value.size() : 0;
    }
    return bytes;
}

size_t scan(leveldb::DB &db, int ranges) {
    size_t bytes = 0;
    std::unique_ptr<leveldb::Iterator> cursor(db.NewIterator({}));
    for (cursor->SeekToLast(); cursor->Valid(); cursor->Prev())
        bytes += cursor->value().size();
    while (ranges--) {
        cursor->Seek(random_key());
        for (int step = 0; step < 20 && cursor->Valid(); step++, cursor->Next())
            bytes += cursor->value().size();
    }
    require(cursor->status().ok(), "scanning");
    return bytes;
}

} // namespace

int main() {
    std::unique_ptr<leveldb::Env> files(leveldb::NewMemEnv(leveldb::Env::Default()));
    std::unique_ptr<const leveldb::FilterPolicy> filter(leveldb::NewBloomFilterPolicy(10));
    leveldb::Options options;
    options.create_if_missing = true;
    options.env = files.get();
    options.filter_policy = filter.get();

    leveldb::DB *opened = nullptr;
    require(leveldb::DB::Open(options, "/workload", &opened).ok(), "opening");
    std::unique_ptr<leveldb::DB> db(opened);
    // Each round fits the write buffer, so compaction happens where we ask and every run does the same work.
    for (int round = 0; round < 3; round++) {
        db->CompactRange(nullptr, nullptr);
        write_batches(*db, 2000);
        size_t read = read_at_random(*db, 20000);
        printf("round %d: read %zu bytes, scanned %zu\n", round, read, scan(*db, 2000));
    }
}
