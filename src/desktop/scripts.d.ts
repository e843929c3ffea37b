// The build includes these as text.
declare module '*.ps1' {
  const script: string;
  export default script;
}
declare module '*.applescript' {
  const script: string;
  export default script;
}
