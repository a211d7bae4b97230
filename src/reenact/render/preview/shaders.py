"""The look of the preview, in GLSL. Light is summed in linear units, and shown with a gamma of 2 (a square root)."""

_COMMON = """#version 330
const vec3 HORIZON = vec3(0.235, 0.275, 0.335);
const vec3 ZENITH = vec3(0.085, 0.105, 0.145);
const vec3 FLOOR = vec3(0.43, 0.475, 0.545);
"""

DEPTH_VERTEX = """#version 330
uniform mat4 clip_from_shape;
in vec3 position;
void main() { gl_Position = clip_from_shape * vec4(position, 1); }
"""

DEPTH_FRAGMENT = """#version 330
void main() {}
"""

SHAPE_VERTEX = """
uniform mat4 clip_from_world, world_from_shape;
uniform float ground;
in vec3 position, normal;
out vec3 point, facing;
#ifdef UV
in UV uv;
out UV place;
#endif
void main() {
    vec4 world = world_from_shape * vec4(position, 1);
    point = world.xyz;
    facing = mat3(world_from_shape) * normal;
    gl_Position = clip_from_world * world;
#ifdef UV
    place = uv;
#endif
}
"""

SHAPE_FRAGMENT = """
uniform vec4 rgba;
uniform vec3 finish;  // specular, exponent, emission
uniform vec3 eye, key, fill;
uniform mat4 shadow_from_world;
uniform float texel, ground;
uniform sampler2DShadow shadow;
in vec3 point, facing;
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
    if (point.z < ground) discard;
    base *= base;
    vec3 n = normalize(facing), v = normalize(eye - point);
#ifdef TWO_SIDED
    n = dot(n, v) < 0 ? -n : n;
#endif
    // Looking up a little way off the surface keeps it from shading itself.
    vec3 at = (shadow_from_world * vec4(point + (1.6 * n + key) * texel, 1)).xyz;
    float lit = max(abs(at.x - 0.5), abs(at.y - 0.5)) > 0.5 ? 1.0 : texture(shadow, vec3(at.xy, min(at.z, 0.9999)));
    float sun = max(dot(n, key), 0) * lit;
    vec3 light = mix(vec3(0.15, 0.16, 0.18), vec3(0.42, 0.45, 0.52), 0.5 + 0.5 * n.z)
        + vec3(1.08, 1.0, 0.9) * sun + vec3(0.2, 0.23, 0.28) * max(dot(n, fill), 0);
    // Schlick's stand-in for a power.
    float h = max(dot(n, normalize(key + v)), 0), gloss = h / (finish.y - finish.y * h + h);
    float rim = 1 - clamp(dot(n, v), 0, 1);
    vec3 sheen = vec3(0.55 * gloss * gloss * sun) + vec3(0.3, 0.35, 0.44) * (0.02 + rim * rim * rim) * (0.6 + 0.4 * n.z);
    vec3 sum = base * (light + finish.z) + finish.x * sheen;
    colour = vec4(sqrt(sum * inversesqrt(1 + 0.3 * sum * sum)) * rgba.a, rgba.a);
}
"""

SCREEN_VERTEX = """#version 330
out vec2 place;
void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2;
    gl_Position = vec4(place * 2 - 1, 0, 1);
}
"""

# How dark the ground is, seen from the light. A blocker near the ground casts a sharp shadow, a far one a soft.
SOFTEN_FRAGMENT = """#version 330
uniform sampler2D depth;
uniform vec3 ground_depth;  // as a linear function of the place
uniform float metres_deep, spread;
in vec2 place;
out float darkness;
void main() {
    float own = dot(ground_depth, vec3(place, 1)), sum = 0, weight = 0;
    TAPS
    darkness = sum / weight;
}
"""

BACKDROP_FRAGMENT = (
    _COMMON
    + """
uniform mat3 ray_from_place;
uniform vec3 eye;
uniform vec2 centre;
uniform float height;  // of the eye over the ground; 0 if there is none to see
uniform mat4 shadow_from_world;
uniform sampler2D darkness;
in vec2 place;
out vec4 colour;
void main() {
    vec3 ray = ray_from_place * vec3(place, 1);
    float rise = ray.z * inversesqrt(dot(ray, ray));
    vec3 sky = mix(HORIZON, ZENITH, clamp(rise * 3.5, 0, 1) * (2 - clamp(rise * 3.5, 0, 1)));
    vec3 point = eye + ray * (height / max(-ray.z, 1e-4));

    // Lines every half metre, each averaged over the pixel's footprint so that none flickers.
    vec2 cell = point.xy * 2, width = fwidth(cell) + 1e-5, off = 0.5 - abs(fract(cell) - 0.5);
    vec2 line = clamp((0.007 - off) / width + 0.5, 0, 1) - clamp((-0.007 - off) / width + 0.5, 0, 1);
    vec2 away = point.xy - centre;
    float pool = 1 / (1 + 0.045 * dot(away, away));

    vec2 at = (shadow_from_world * vec4(point, 1)).xy;
    vec3 ground = (FLOOR + 0.16 * max(line.x, line.y)) * (1 - vec3(0.47, 0.45, 0.41) * texture(darkness, at).r);
    vec3 sum = ray.z < 0 && height > 0 ? mix(HORIZON, ground, pool) : sky;
    // Noise below one grey level hides the bands of slow gradients.
    colour = vec4(sum + (fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5) / 255, 1);
}
"""
)

# One bilinear sample between four texels is their mean.
LAYER_FRAGMENT = """#version 330
uniform sampler2D layer;
in vec2 place;
out vec4 colour;
void main() { colour = texture(layer, place); }
"""
