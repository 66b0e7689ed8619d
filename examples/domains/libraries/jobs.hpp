// Typical work for seven libraries as Debian builds them. Each job gives a digest of what it read. With `is_planted`,
// the library is handed a bad pointer once it is under way, and faults.
#ifndef JOBS_HPP
#define JOBS_HPP

#define PCRE2_CODE_UNIT_WIDTH 8

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <err.h>
#include <expat.h>
#include <functional>
#include <jansson.h>
#include <jpeglib.h>
#include <nlohmann/json.hpp>
#include <pcre2.h>
#include <png.h>
#include <string>
#include <vector>
#include <zlib.h>

#include <bailey/domain.h>

// A function of the domain's own instance or, with no domain, of the library as the loader gives it.
inline void *find_function(bailey_domain *domain, const char *library, const char *name) {
    void *function = domain ? bailey_domain_symbol(domain, library, name) : dlsym(dlopen(library, RTLD_NOW), name);
    if (!function)
        err(1, "%s in %s", name, library);
    return function;
}
#define TEXT_OF(name) #name
#define FIND(name) reinterpret_cast<decltype(&::name)>(find_function(domain, library, TEXT_OF(name)))

using Work = std::function<long(const std::string &input, bool is_planted)>;

struct Job {
    const char *name;
    std::string (*make_input)(int records);
    Work (*prepare)(bailey_domain *domain);
};

template <typename T> T *unless_planted(T *pointer, bool is_planted) {
    return is_planted ? reinterpret_cast<T *>(64) : pointer;
}

inline long digest(const void *start, std::size_t size) {
    return static_cast<long>(std::hash<std::string_view>()({static_cast<const char *>(start), size}));
}

inline std::string repeat(int records, const char *format) {
    std::string text;
    for (int number = 0; number < records; number++) {
        char record[200];
        text.append(record, std::snprintf(record, sizeof record, format, number, number * 7919 % 1000, number % 7));
    }
    return text;
}

inline std::string make_json(int records) {
    return "[" + repeat(records, R"({"id":%d,"price":%d.25,"name":"item %d","tags":["a","b"]},)") + "null]";
}

inline std::string make_xml(int records) {
    return "<list>" + repeat(records, "<item id='%d' price='%d'><name>item %d</name></item>") + "</list>";
}

inline std::string make_lines(int records) {
    return repeat(records, "user%d@host%d.example.org wrote %d times to the list today\n");
}

constexpr int WIDTH = 64;

inline std::string make_pixels(int rows) {
    std::string pixels(3UL * WIDTH * rows, 0);
    for (std::size_t index = 0; index < pixels.size(); index++)
        pixels[index] = static_cast<char>(index * index / (97 + rows));
    return pixels;
}

inline std::string make_deflated(int records) {
    bailey_domain *domain = nullptr;
    const char *library = "libz.so.1";
    std::string text = make_lines(12 * records), packed(text.size() + 100, 0);
    uLongf size = packed.size();
    FIND(compress)(reinterpret_cast<Bytef *>(packed.data()), &size, reinterpret_cast<Bytef *>(text.data()),
                   text.size());
    return packed.substr(0, size);
}

inline Work prepare_zlib(bailey_domain *domain) {
    const char *library = "libz.so.1";
    return [start = FIND(inflateInit_), next = FIND(inflate), end = FIND(inflateEnd)](const std::string &input,
                                                                                      bool is_planted) {
        Bytef text[4096];
        z_stream stream = {};
        stream.next_in = reinterpret_cast<Bytef *>(const_cast<char *>(input.data()));
        stream.avail_in = input.size();
        int status = start(&stream, ZLIB_VERSION, sizeof stream);
        while (status == Z_OK) {
            stream.next_out = unless_planted(text, is_planted);
            stream.avail_out = sizeof text;
            status = next(&stream, Z_NO_FLUSH);
        }
        end(&stream);
        return status == Z_STREAM_END ? static_cast<long>(stream.adler) : 0;
    };
}

inline Work prepare_expat(bailey_domain *domain) {
    const char *library = "libexpat.so.1";
    return [create = FIND(XML_ParserCreate), set_data = FIND(XML_SetUserData),
            set_handler = FIND(XML_SetStartElementHandler), parse = FIND(XML_Parse),
            release = FIND(XML_ParserFree)](const std::string &input, bool is_planted) {
        long sum = 0;
        XML_Parser parser = create(nullptr);
        set_data(parser, unless_planted(&sum, is_planted));
        set_handler(parser, [](void *sum, const char *name, const char **attributes) {
            *static_cast<long *>(sum) += *name + (*attributes ? attributes[1][0] : 0);
        });
        bool is_valid = parse(parser, input.data(), static_cast<int>(input.size()), 1) == XML_STATUS_OK;
        release(parser);
        return is_valid ? sum : 0;
    };
}

inline Work prepare_jansson(bailey_domain *domain) {
    const char *library = "libjansson.so.4";
    return [load = FIND(json_loadb), size_of = FIND(json_array_size), at = FIND(json_array_get),
            get = FIND(json_object_get), number = FIND(json_number_value),
            release = FIND(json_delete)](const std::string &input, bool is_planted) {
        json_t *list = load(input.data(), input.size(), 0, nullptr);
        double sum = 0;
        for (std::size_t index = 0; index < size_of(list); index++)
            sum += number(get(at(list, index), unless_planted("price", is_planted)));
        release(list);
        return static_cast<long>(4 * sum);
    };
}

inline Work prepare_nlohmann(bailey_domain *) {
    return [](const std::string &input, bool is_planted) {
        double sum = 0;
        for (const nlohmann::json &item : nlohmann::json::parse(input))
            sum += item.is_null() ? 0 : item.at(unless_planted("price", is_planted)).get<double>();
        return static_cast<long>(4 * sum);
    };
}

inline std::string make_jpeg(int records) {
    bailey_domain *domain = nullptr;
    const char *library = "libjpeg.so.62";
    std::string pixels = make_pixels(3 * records);
    jpeg_compress_struct image;
    jpeg_error_mgr errors;
    unsigned char *bytes = nullptr;
    unsigned long size = 0;
    image.err = FIND(jpeg_std_error)(&errors);
    FIND(jpeg_CreateCompress)(&image, JPEG_LIB_VERSION, sizeof image);
    FIND(jpeg_mem_dest)(&image, &bytes, &size);
    image.image_width = WIDTH;
    image.image_height = 3 * records;
    image.input_components = 3;
    image.in_color_space = JCS_RGB;
    FIND(jpeg_set_defaults)(&image);
    FIND(jpeg_start_compress)(&image, TRUE);
    while (image.next_scanline < image.image_height) {
        auto *row = reinterpret_cast<JSAMPROW>(&pixels[3UL * WIDTH * image.next_scanline]);
        FIND(jpeg_write_scanlines)(&image, &row, 1);
    }
    FIND(jpeg_finish_compress)(&image);
    FIND(jpeg_destroy_compress)(&image);
    std::string file(reinterpret_cast<char *>(bytes), size);
    std::free(bytes);
    return file;
}

inline Work prepare_jpeg(bailey_domain *domain) {
    const char *library = "libjpeg.so.62";
    return [usual_errors = FIND(jpeg_std_error), create = FIND(jpeg_CreateDecompress), set_source = FIND(jpeg_mem_src),
            read_header = FIND(jpeg_read_header), start = FIND(jpeg_start_decompress), read = FIND(jpeg_read_scanlines),
            release = FIND(jpeg_destroy_decompress)](const std::string &input, bool is_planted) {
        jpeg_decompress_struct image;
        jpeg_error_mgr errors;
        JSAMPLE pixels[3 * WIDTH];
        JSAMPROW row = unless_planted(pixels, is_planted);
        long sum = 0;
        image.err = usual_errors(&errors);
        create(&image, JPEG_LIB_VERSION, sizeof image);
        set_source(&image, reinterpret_cast<const unsigned char *>(input.data()), input.size());
        read_header(&image, TRUE);
        start(&image);
        while (image.output_scanline < image.output_height && read(&image, &row, 1))
            sum ^= digest(pixels, sizeof pixels);
        release(&image);
        return sum;
    };
}

inline std::string make_png(int records) {
    bailey_domain *domain = nullptr;
    const char *library = "libpng16.so.16";
    std::string pixels = make_pixels(3 * records), file(2 * pixels.size() + 1000, 0);
    png_image image = {};
    image.version = PNG_IMAGE_VERSION;
    image.width = WIDTH;
    image.height = 3 * records;
    image.format = PNG_FORMAT_RGB;
    png_alloc_size_t size = file.size();
    FIND(png_image_write_to_memory)(&image, file.data(), &size, 0, pixels.data(), 0, nullptr);
    return file.substr(0, size);
}

inline Work prepare_png(bailey_domain *domain) {
    const char *library = "libpng16.so.16";
    return [begin = FIND(png_image_begin_read_from_memory),
            finish = FIND(png_image_finish_read)](const std::string &input, bool is_planted) {
        png_image image = {};
        image.version = PNG_IMAGE_VERSION;
        if (!begin(&image, input.data(), input.size()))
            return 0L;
        std::vector<char> pixels(PNG_IMAGE_SIZE(image));
        bool is_valid = finish(&image, nullptr, unless_planted(pixels.data(), is_planted), 0, nullptr);
        return is_valid ? digest(pixels.data(), pixels.size()) : 0;
    };
}

inline Work prepare_pcre2(bailey_domain *domain) {
    const char *library = "libpcre2-8.so.0";
    return [compile = FIND(pcre2_compile), make_room = FIND(pcre2_match_data_create_from_pattern),
            match = FIND(pcre2_match), offsets_in = FIND(pcre2_get_ovector_pointer),
            release_room = FIND(pcre2_match_data_free),
            release = FIND(pcre2_code_free)](const std::string &input, bool is_planted) {
        int error = 0;
        PCRE2_SIZE next = 0;
        long sum = 0;
        pcre2_code *pattern = compile(reinterpret_cast<PCRE2_SPTR>(R"((\w+)@([\w.]+) wrote (\d+))"),
                                      PCRE2_ZERO_TERMINATED, 0, &error, &next, nullptr);
        pcre2_match_data *found = make_room(pattern, nullptr);
        auto *text = reinterpret_cast<PCRE2_SPTR>(unless_planted(input.data(), is_planted));
        for (next = 0; match(pattern, text, input.size(), next, 0, found, nullptr) > 0; next = offsets_in(found)[1])
            sum += static_cast<long>(offsets_in(found)[4]);
        release_room(found);
        release(pattern);
        return sum;
    };
}

inline const Job jobs[] = {
    {"zlib", make_deflated, prepare_zlib},
    {"expat", make_xml, prepare_expat},
    {"jansson", make_json, prepare_jansson},
    {"libjpeg", make_jpeg, prepare_jpeg},
    {"libpng", make_png, prepare_png},
    {"pcre2", make_lines, prepare_pcre2},
    {"nlohmann/json", make_json, prepare_nlohmann},
};

#endif
