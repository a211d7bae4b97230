"""The look of the preview, in GLSL. Light is summed in linear units, and shown with a gamma of 2 (a square root)."""

DEPTH_VERTEX = """#version 330
uniform mat4 clip_from_world, world_from_shape;
uniform float ground;
in vec3 position;
out float height;
void main() {
    vec4 world = world_from_shape * vec4(position, 1);
    gl_ClipDistance[0] = height = world.z - ground;
    gl_Position = clip_from_world * world;
}
"""

# Geometry near the ground also blocks the sky, and so casts a darker shadow.
DEPTH_FRAGMENT = """#version 330
in float height;
out vec4 darkness;
void main() { darkness = vec4(0.6 + 0.4 / (1 + 9 * height * height)); }
"""

_LIGHT = """
uniform vec3 key, fill, key_colour, fill_colour, above, below;
vec3 glow(vec3 n) { return mix(below, above, 0.5 + 0.5 * n.z) + fill_colour * max(dot(n, fill), 0); }
vec3 shown(vec3 light) { return sqrt(light * inversesqrt(1 + 0.3 * light * light)); }
"""

SHAPE_VERTEX = (
    _LIGHT
    + """
uniform mat4 clip_from_world, world_from_shape, shadow_from_world;
uniform vec4 rgba;
uniform vec3 eye;
uniform float ground, texel;
in vec3 position, normal;
out vec3 to_eye, facing, at, in_shade, in_sun;
#ifdef UV
in UV uv;
out UV place;
#endif
void main() {
    vec4 world = world_from_shape * vec4(position, 1);
    to_eye = eye - world.xyz;
    facing = mat3(world_from_shape) * normal;
#ifdef TWO_SIDED
    vec3 off = dot(facing, to_eye) < 0 ? -facing : facing;
#else
    vec3 off = facing;
#endif
    // Looking up a little way off the surface keeps it from shading itself.
    at = (shadow_from_world * vec4(world.xyz + (1.6 * off + key) * texel, 1)).xyz;
    in_shade = rgba.rgb * shown(glow(off));
    in_sun = rgba.rgb * shown(glow(off) + key_colour * max(dot(off, key), 0));
    gl_ClipDistance[0] = world.z - ground;
    gl_Position = clip_from_world * world;
#ifdef UV
    place = uv;
#endif
}
"""
)

SHAPE_FRAGMENT = (
    _LIGHT
    + """
uniform vec4 rgba;
uniform vec3 finish;  // specular, exponent, emission
uniform sampler2DShadow shadow;
in vec3 to_eye, facing, at;
#ifdef UV
uniform SAMPLER image;
in UV place;
#endif
out vec4 colour;
void main() {
    vec3 base = rgba.rgb;
#ifdef UV
    base *= texture(image, place).rgb;
#endif
    base *= base;
    vec3 n = normalize(facing), v = normalize(to_eye);
#ifdef TWO_SIDED
    n = dot(n, v) < 0 ? -n : n;
#endif
    float lit = max(abs(at.x - 0.5), abs(at.y - 0.5)) > 0.5 ? 1.0 : texture(shadow, vec3(at.xy, min(at.z, 0.9999)));
    float sun = max(dot(n, key), 0) * lit;
    vec3 light = glow(n) + key_colour * sun;
    // Schlick's stand-in for a power.
    float h = max(dot(n, normalize(key + v)), 0), gloss = h / (finish.y - finish.y * h + h);
    float rim = 1 - clamp(dot(n, v), 0, 1);
    vec3 sheen = 0.55 * gloss * gloss * sun * key_colour + 0.78 * above * (0.02 + rim * rim * rim) * (0.6 + 0.4 * n.z);
    vec3 sum = base * (light + finish.z) + finish.x * sheen;
    colour = vec4(shown(sum) * rgba.a, rgba.a);
}
"""
)

# A room or a bench fills the picture, so it is lit per vertex.
MATTE_FRAGMENT = """
uniform vec4 rgba;
uniform sampler2DShadow shadow;
in vec3 at, in_shade, in_sun;
#ifdef UV
uniform SAMPLER image;
in UV place;
#endif
out vec4 colour;
void main() {
    vec3 base = in_sun;
#ifdef SHADED
    base = mix(in_shade, in_sun, max(abs(at.x - 0.5), abs(at.y - 0.5)) > 0.5 ? 1.0 : texture(shadow, at));
#endif
#ifdef UV
    base *= texture(image, place).rgb;
#endif
    colour = vec4(base, 1) * rgba.a;
}
"""

SCREEN_VERTEX = """#version 330
out vec2 place;
void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2;
    gl_Position = vec4(place * 2 - 1, 0, 1);
}
"""

# Four bilinear samples are the mean of sixteen texels.
SOFTEN_FRAGMENT = """#version 330
uniform sampler2D sharp;
uniform float step;
in vec2 place;
out vec4 darkness;
void main() {
    darkness = 0.25 * (texture(sharp, place + vec2(step, step)) + texture(sharp, place + vec2(step, -step))
        + texture(sharp, place - vec2(step, step)) + texture(sharp, place - vec2(step, -step)));
}
"""

# Where a ray meets the ground is a quotient of two terms that are linear across the picture, so only the division is
# left to each pixel.
BACKDROP_VERTEX = """
uniform mat3 ray_from_place;
uniform mat4 shadow_from_world;
uniform vec3 eye;
uniform vec2 centre;
uniform float height;  // of the eye over the ground; 0 if there is none to see
out float fall;
out vec2 cells, shadows;
out vec3 ray;
void main() {
    vec2 place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2;
    ray = ray_from_place * vec3(place, 1);
    fall = height > 0 ? -ray.z : -0.05;
    vec4 point = vec4(eye * fall + ray * height, fall);
    cells = (point.xy - centre * fall) * 2;
    shadows = (shadow_from_world * point).xy;
    gl_Position = vec4(place * 2 - 1, 0, 1);
}
"""

BACKDROP_FRAGMENT = """
const vec3 HORIZON = vec3(0.31, 0.36, 0.44), ZENITH = vec3(0.17, 0.21, 0.28), FLOOR = vec3(0.47, 0.52, 0.59);
uniform vec2 centre;
uniform vec3 floor_light, floor_shade;
uniform sampler2D darkness, panorama;
uniform float sky_turn;
in float fall;
in vec2 cells, shadows;
in vec3 ray;
out vec4 colour;
void main() {
    float reach = 1 / max(fall, 1e-4), rise = clamp(-3.5 * fall, 0, 1);
    vec2 cell = cells * reach;
    float pool = 1 / (1 + 0.011 * dot(cell, cell));

    // Lines every half metre. One thinner than a pixel is drawn a pixel wide and fainter, so that none flickers.
    vec2 sharpness = 1 / (fwidth(cell) + 1e-5), off = abs(fract(cell + 2 * centre + 0.5) - 0.5);
    vec2 thickness = 0.012 * sharpness;
    vec2 line = clamp(0.5 * thickness + 0.5 - off * sharpness, vec2(0), min(thickness, 1));

    float shade = textureLod(darkness, shadows * reach, 0).r;
    vec3 ground = (FLOOR + 0.14 * max(line.x, line.y)) * max(1 - floor_shade * shade, 0);
#ifdef PANORAMA
    vec2 place = vec2(0.5 - (atan(ray.y, ray.x) - sky_turn) / 6.2831853, acos(normalize(ray).z) / 3.1415927);
    colour = vec4(fall > 0 ? floor_light * ground : textureLod(panorama, place, 0).rgb, 1);
#else
    colour = vec4(floor_light * (fall > 0 ? mix(HORIZON, ground, pool) : mix(HORIZON, ZENITH, rise * (2 - rise))), 1);
#endif
}
"""

# One bilinear sample between four texels is their mean.
LAYER_FRAGMENT = """#version 330
uniform sampler2D layer;
in vec2 place;
out vec4 colour;
void main() { colour = texture(layer, place); }
"""

SAMPLES_FRAGMENT = """#version 330
uniform sampler2DMS layer;
out vec4 colour;
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    colour = 0.25 * (texelFetch(layer, at, 0) + texelFetch(layer, at, 1)
        + texelFetch(layer, at, 2) + texelFetch(layer, at, 3));
}
"""
