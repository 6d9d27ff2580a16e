// The one palette, type scale and set of component defaults.
import { createTheme, type CSSVariablesResolver, type MantineColorsTuple } from '@mantine/core';

// In each colour, shade 6 carries white text and reads on white, and shade 4 reads on the dark page.
// prettier-ignore
const colors = {
  accent: ['#f3f3fe', '#e9e9fc', '#d5d5f9', '#bcbbf5', '#a3a1f2', '#7673e8', '#5350d9', '#4541bf', '#39369c', '#302e7c'],
  red:    ['#fef3f2', '#fde7e5', '#fbcfcb', '#f8aea8', '#f58c85', '#e5534b', '#c62f2a', '#a82522', '#8b2220', '#732120'],
  green:  ['#effaf3', '#dcf4e4', '#bbe8cb', '#8dd7aa', '#5cc489', '#2da164', '#187a47', '#14663c', '#135333', '#11442b'],
  yellow: ['#fffaeb', '#fdf0cd', '#fbe19b', '#f6cd66', '#edb53f', '#d6930f', '#935f06', '#7c4f08', '#68420c', '#57370e'],
  blue:   ['#f0f7ff', '#e0eefe', '#bfdcfc', '#94c4fa', '#6eaef7', '#3688ea', '#1766c5', '#1454a3', '#154684', '#163c6c'],
  gray:   ['#f9f9fb', '#f2f2f5', '#e9e9ee', '#e0e0e6', '#d2d2da', '#9b9ba8', '#63636f', '#4b4b56', '#32323b', '#1c1c22'],
  dark:   ['#e6e6eb', '#c3c3cc', '#a0a0ad', '#8b8b98', '#34343d', '#292931', '#202026', '#17171c', '#121216', '#0c0c0f'],
} satisfies Record<string, MantineColorsTuple>;

const closeButtonProps = { 'aria-label': 'Close' };
const overlayProps = { backgroundOpacity: 0.45 };

export const theme = createTheme({
  colors,
  primaryColor: 'accent',
  primaryShade: 6,
  black: colors.gray[9],
  cursorType: 'pointer',
  respectReducedMotion: true,
  defaultRadius: 'sm',
  radius: { xs: '4px', sm: '6px', md: '8px', lg: '12px', xl: '32px' },
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  fontFamilyMonospace: "'JetBrains Mono Variable', ui-monospace, monospace",
  fontSizes: { xs: '0.75rem', sm: '0.8125rem', md: '0.875rem', lg: '1rem', xl: '1.25rem' },
  headings: {
    fontWeight: '600',
    sizes: {
      h1: { fontSize: '1.25rem', lineHeight: '1.4' },
      h2: { fontSize: '0.875rem', lineHeight: '1.45' },
      h3: { fontSize: '0.8125rem', lineHeight: '1.45' },
      h4: { fontSize: '0.8125rem', lineHeight: '1.45' },
    },
  },
  components: {
    ActionIcon: { defaultProps: { variant: 'subtle', color: 'gray' } },
    Alert: { defaultProps: { radius: 'md' } },
    Anchor: { defaultProps: { size: 'sm' } },
    Badge: { defaultProps: { variant: 'light', color: 'gray', radius: 'xs' } },
    Card: { defaultProps: { withBorder: true, radius: 'md' } },
    Drawer: { defaultProps: { position: 'right', closeButtonProps, overlayProps } },
    Loader: { defaultProps: { size: 'sm' } },
    Menu: { defaultProps: { shadow: 'md', position: 'bottom-end', withInitialFocusPlaceholder: false } },
    Modal: { defaultProps: { radius: 'lg', padding: 'lg', closeButtonProps, overlayProps } },
    Notification: { defaultProps: { withBorder: true, closeButtonProps } },
    NumberInput: { defaultProps: { hideControls: true } },
    Paper: { defaultProps: { radius: 'md' } },
    Popover: { defaultProps: { shadow: 'md' } },
    Select: { defaultProps: { checkIconPosition: 'right', clearButtonProps: { 'aria-label': 'Clear' } } },
    Table: { defaultProps: { verticalSpacing: 8, horizontalSpacing: 'sm' } },
    Text: { defaultProps: { size: 'sm' } },
    Tooltip: {
      defaultProps: {
        openDelay: 250,
        multiline: true,
        maw: 320,
        events: { hover: true, focus: true, touch: true },
      },
    },
  },
});

const tints = (['accent', 'red', 'green', 'yellow', 'blue'] as const).flatMap((name) => [
  [`--mantine-color-${name}-light`, `color-mix(in srgb, ${colors[name][5]} 18%, ${colors.dark[7]})`],
  [`--mantine-color-${name}-light-hover`, `color-mix(in srgb, ${colors[name][5]} 26%, ${colors.dark[7]})`],
  [`--mantine-color-${name}-light-color`, colors[name][3]],
]);

export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--app-border': colors.gray[2],
    '--app-subtle': colors.gray[0],
    '--app-field-border': colors.gray[4],
    '--app-hover': colors.gray[1],
    '--mantine-color-default-border': colors.gray[3],
    '--mantine-color-placeholder': '#74747f',
    '--mantine-color-accent-light-color': colors.accent[7],
    '--mantine-color-gray-light-color': colors.gray[7],
  },
  dark: {
    ...(Object.fromEntries(tints) as Record<string, string>),
    '--app-border': colors.dark[5],
    '--app-subtle': colors.dark[8],
    '--app-field-border': colors.dark[4],
    '--app-hover': colors.dark[6],
    '--mantine-color-error': colors.red[4],
    '--mantine-color-gray-light': colors.dark[5],
    '--mantine-color-gray-light-hover': colors.dark[4],
    '--mantine-color-gray-light-color': colors.dark[1],
  },
});
